@icon("res://addons/tickbridge/editor/icons/sensor.svg")
class_name TickSensor
extends Node
## One named observation of the [TickAgent] above it.
##
## Override [method _sensor_shape] and [method _sensor_write]. Any node whose script has those two
## methods is a sensor, so one that needs a transform can extend [Node2D] or [Node3D] instead.
## A sensor may also define:
## [br]- [code]_sensor_begin_episode() -> void[/code], called after its agent's
## [method TickAgent._begin_episode].
## [br]- [code]_sensor_prepare(sensors: Array) -> void[/code], for work that is done for many agents
## at once. Before a behavior's agents observe, it is called on the first of their sensors of this
## name, with all of them.
## [br]- [code]_sensor_name() -> String[/code], in place of the node's name.
## [br]- [code]_sensor_settings() -> Dictionary[/code], for more that a policy should remember
## than the sensor's exports and pose. A null leaves one of those out.

## What the values mean, so that a learner can choose a network.
enum Kind { VECTOR, RAYS, GRID, BUFFER, IMAGE }
## How the values travel. A byte stands for its value / 255.
enum Dtype { FLOAT32, UINT8 }
## The order of a fan's rays. ALTERNATING goes from the middle outward, the right one of each pair
## first. RIGHT_TO_LEFT is what ML-Agents calls "left to right".
enum RayOrder { ALTERNATING, RIGHT_TO_LEFT }
## What a grid's cell holds: the group of its object nearest the sensor, or each group's count.
enum GridEncoding { ONE_HOT, COUNTING }
## With AHEAD_IS_UP, row 0 is farthest ahead and column 0 is on the left. With ML_AGENTS, row 0 is
## on the right and column 0 is at the rear.
enum GridAxes { AHEAD_IS_UP, ML_AGENTS }
## When a sensor draws itself in the game. AUTO is with `--show` or with visible collision shapes.
enum DebugDraw { AUTO, ALWAYS, NEVER }

## How many frames the observation holds, oldest first on the last axis.
@export_range(1, 16, 1, "or_greater") var stack: int = 1


## The shape of one frame: [code][n][/code], [code][rows, n][/code] or [code][h, w, c][/code].
## It is asked for once, before the agent's first episode.
func _sensor_shape() -> PackedInt32Array:
	return PackedInt32Array()


## Writes one frame. The writer is valid only during this call.
func _sensor_write(_writer: ObservationWriter) -> void:
	pass


func _sensor_kind() -> TickSensor.Kind:
	return Kind.VECTOR


func _sensor_dtype() -> TickSensor.Dtype:
	return Dtype.FLOAT32
