extends RefCounted
## Ends sounds by the game's time.
##
## The audio server plays by the clock, so in lockstep `finished` would come on any tick: thousands
## late in a fast game, and early in one that waits for a slow hub.

const _UNTIMED := (
	"%s: Its `finished` comes by the clock, on another tick in each run, because it plays several"
	+ " sounds at once or a stream of no fixed length. Let a Timer drive the game in its place."
)
# The server mixes ahead, so a sound that has only just started may claim to be this far on,
# beside the real time that its first frame has taken.
const _MIX_AHEAD_SECONDS := 0.25

var _bridge: Node
var _tick_seconds := 1.0 / Engine.physics_ticks_per_second
var _players := {}
var _warned := {}
var _advanced_at_usec := Time.get_ticks_usec()


class TickSound:
	var playback: AudioStreamPlayback
	## Seconds of the stream that are left.
	var left := INF


func _init(bridge: Node) -> void:
	_bridge = bridge
	# The first tick may wait long for the hub, while the sounds that `_ready` started play on.
	var tree := Engine.get_main_loop() as SceneTree
	tree.physics_frame.connect(advance.bind(0), CONNECT_ONE_SHOT)


## Takes note of a node that has entered the tree, and returns whether it plays sounds.
func watch(node: Node) -> bool:
	if not (
		node is AudioStreamPlayer or node is AudioStreamPlayer2D or node is AudioStreamPlayer3D
	):
		return false
	_players[node] = TickSound.new()
	node.tree_exiting.connect(func() -> void: _players.erase(node), CONNECT_ONE_SHOT)
	return true


## Call it at the end of each frame.
func advance(ticks: int = 1) -> void:
	# A handler may free or remove any player.
	for player: Variant in _players.keys():
		if is_instance_valid(player) and player in _players:
			var node: Node = player
			if node.call(&"has_stream_playback"):
				var sound: TickSound = _players[node]
				_advance(node, sound, ticks)
	_advanced_at_usec = Time.get_ticks_usec()


func _advance(player: Node, sound: TickSound, ticks: int) -> void:
	var playback: AudioStreamPlayback = player.call(&"get_stream_playback")
	var is_new := playback != sound.playback
	var is_awaited := not player.get_signal_connection_list(&"finished").is_empty()
	if is_new:
		sound.playback = playback
		sound.left = _find_seconds_left(player)
	if is_nan(sound.left) and is_awaited:
		_warn_once(player)
	if not is_finite(sound.left) or not player.can_process():
		return
	if is_awaited:
		# This is where the player would notice the server's end. One with a position also starts
		# its sound there, in the next tick.
		player.set_process_internal(false)
		player.set_physics_process_internal(is_new and not (player is AudioStreamPlayer))
	if not player.get(&"stream_paused"):
		sound.left -= ticks * _tick_seconds * player.get(&"pitch_scale")
	if sound.left <= 0.0:
		player.call(&"stop")
		player.emit_signal(&"finished")


# INF for a loop, and NAN if there is no telling.
func _find_seconds_left(player: Node) -> float:
	var stream: AudioStream = player.get(&"stream")
	var is_plain := (
		stream.get_class() in ["AudioStreamWAV", "AudioStreamOggVorbis", "AudioStreamMP3"]
	)
	if not is_plain or player.get(&"max_polyphony") > 1:
		return NAN
	if stream.get(&"loop") or stream.get(&"loop_mode") or player.get(&"parameters/looping"):
		return INF
	var position: float = player.call(&"get_playback_position")
	var real_seconds := (Time.get_ticks_usec() - _advanced_at_usec) / 1e6
	var reach: float = _MIX_AHEAD_SECONDS + real_seconds * player.get(&"pitch_scale")
	return stream.get_length() - (position if position > reach else 0.0)


func _warn_once(player: Node) -> void:
	var place := [
		player.get_owner().get_scene_file_path() if player.get_owner() else "",
		player.get(&"stream")
	]
	if place not in _warned:
		_warned[place] = true
		_bridge.call(&"report_warning", _UNTIMED % player.get_path())
