extends "field.gd"
## What every way to cast the rays has: 40 bodies, and 64 eyes among them.

const AREA: Rect2 = Rect2(0, 0, 1000, 1000)
const RAY_COUNT: int = 32
const MAX_DEGREES: float = 155.0
const LENGTH: float = 300.0

var distances_only: int = 0

var _eyes: Array[Node2D] = []
## From right to left, in an eye's frame.
var _rays: PackedVector2Array = []


func _enter_tree() -> void:
	_scatter(40, AREA, 20.0)
	for index: int in 64:
		_eyes.append(Node2D.new())
		_eyes[index].position = _choose_place(AREA)
		add_child(_eyes[index])
	for index: int in RAY_COUNT:
		var degrees: float = lerpf(MAX_DEGREES, -MAX_DEGREES, index / (RAY_COUNT - 1.0))
		_rays.append(Vector2.UP.rotated(deg_to_rad(degrees)) * LENGTH)
