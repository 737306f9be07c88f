@tool
extends Node
## Draws the sensor that is its parent. In the game it has the sensor write a frame of its own on
## each tick and draws from that, so what shows is what an agent would be sent.

## The meshes, which are hidden while sensors' cameras draw.
const GROUP := &"tickbridge_overlays"
const EMPTY_COLOR := Color(0.75, 0.8, 0.9, 0.2)
const OTHER_COLOR := Color(1, 1, 1)
# For the detectable groups, in turn.
const _COLORS: PackedColorArray = [
	Color(0.3, 0.9, 0.45),
	Color(1.0, 0.35, 0.3),
	Color(0.35, 0.6, 1.0),
	Color(1.0, 0.8, 0.25),
	Color(0.85, 0.45, 1.0),
	Color(0.25, 0.9, 0.9),
]

var _sensor: Node
var _holder: Node
var _mesh := ImmediateMesh.new()
var _writer := ObservationWriter.new()


func _ready() -> void:
	_sensor = get_parent()
	if _sensor is Node2D:
		_holder = MeshInstance2D.new()
	else:
		_holder = _make_holder_3d()
	_holder.set(&"mesh", _mesh)
	_holder.set(&"top_level", true)
	_holder.add_to_group(GROUP)
	add_child(_holder)
	set_process(Engine.is_editor_hint())
	set_physics_process(not Engine.is_editor_hint())
	process_physics_priority = 1000  # after the scripts that move the sensor


func _process(_delta: float) -> void:
	_refresh()


func _physics_process(_delta: float) -> void:
	_refresh()


## Gives [param sensor] an overlay of this [param script] if it wants one, or else takes it away.
## Returns the overlay that it then has.
static func fit(sensor: Node, overlay: Node, script: GDScript) -> Node:
	if is_wanted(sensor.get(&"debug_draw"), sensor.get_tree()):
		if overlay == null:
			overlay = script.new()
			sensor.add_child(overlay, false, Node.INTERNAL_MODE_BACK)
		return overlay
	if overlay != null:
		overlay.queue_free()
	return null


static func is_wanted(debug_draw: TickSensor.DebugDraw, tree: SceneTree) -> bool:
	if Engine.is_editor_hint() or debug_draw != TickSensor.DebugDraw.AUTO:
		return debug_draw != TickSensor.DebugDraw.NEVER
	return tree.debug_collisions_hint or not OS.get_environment("TICKBRIDGE_SHOW").is_empty()


static func get_group_color(group: int) -> Color:
	return _COLORS[group % _COLORS.size()]


## Fills the mesh and places its holder. [param values] is empty in the editor.
func _sketch(_values: PackedFloat32Array) -> void:
	pass


func _refresh() -> void:
	_mesh.clear_surfaces()
	if not _sensor.call(&"is_visible_in_tree") or not _sensor.call(&"_find_errors").is_empty():
		return
	if not Engine.is_editor_hint():
		_writer.allocate_floats(_sensor.call(&"_sensor_shape"), 0.0)
		_sensor.call(&"_sensor_write", _writer)
	_sketch(_writer.get_values())
	if _holder is CanvasItem:
		(_holder as CanvasItem).queue_redraw()


func _add(color: Color, points: PackedVector3Array) -> void:
	_mesh.surface_set_color(color)
	for point: Vector3 in points:
		_mesh.surface_add_vertex(point)


static func _make_holder_3d() -> MeshInstance3D:
	var material := StandardMaterial3D.new()
	material.shading_mode = BaseMaterial3D.SHADING_MODE_UNSHADED
	material.transparency = BaseMaterial3D.TRANSPARENCY_ALPHA
	material.cull_mode = BaseMaterial3D.CULL_DISABLED
	material.vertex_color_use_as_albedo = true
	material.vertex_color_is_srgb = true
	var holder := MeshInstance3D.new()
	holder.material_override = material
	holder.cast_shadow = GeometryInstance3D.SHADOW_CASTING_SETTING_OFF
	return holder
