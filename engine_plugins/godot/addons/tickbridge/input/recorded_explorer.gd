extends Node
## Replays the recordings and routes that `tickbridge explore` wrote in version 0.1.
##
## They call for an agent that presses actions and clicks. They number their clicks among some of
## the buttons, so a click lands where it did only if the same buttons are left out.

const ActionChoice := preload("action_choice.gd")

var _counted := TickCountedButtons.new()


class TickCountedButtons:
	extends "buttons.gd"

	# Choice 0 is no click. Then come the buttons, over and over, and then spots on the screen.
	const CHOICES := 1 + _BUTTON_CHOICES + _GRID * _GRID
	const _BUTTON_CHOICES := 256
	const _GRID := 16
	const _UNCOUNTED := (
		"quit,exit,fullscreen,full screen,delete,erase,wipe,website,url,http,https,www,link,"
		+ "discord,twitter,github,git hub,itch,steam,wishlist,donate,buy,feedback,browser,folder"
	)

	func usable() -> Array[BaseButton]:
		return super().filter(_is_counted)

	## The point that the choice clicks, if any.
	func aim(choice: int) -> Array[Vector2]:
		var buttons := usable()
		var spot := Vector2((choice - 1) % _GRID, floori((choice - 1.0) / _GRID) % _GRID)
		var screen := (Engine.get_main_loop() as SceneTree).root.get_visible_rect().size
		var points: Array[Vector2] = [(spot + Vector2(0.5, 0.5)) / _GRID * screen]
		if choice > 0 and choice <= _BUTTON_CHOICES and not buttons.is_empty():
			points[0] = screen_rect(buttons[(choice - 1) % buttons.size()]).get_center()
		if choice == 0 or _has_uncounted_at(points[0]):
			points.clear()
		return points

	## The same for the start button, which the agent pressed by itself whenever it came.
	func aim_at_start() -> Array[Vector2]:
		var starts := usable().filter(_is_start)
		var id: int = starts[0].get_instance_id() if starts else 0
		var points: Array[Vector2] = []
		if id and id != _just_pressed:
			points.append(screen_rect(starts[0]).get_center())
		_just_pressed = id
		return points

	func _has_uncounted_at(point: Vector2) -> bool:
		for button: BaseButton in _all:
			if button.is_visible_in_tree() and not _is_counted(button):
				if screen_rect(button).has_point(point):
					return true
		return false

	func _is_counted(button: BaseButton) -> bool:
		return not (button is LinkButton or _says(button, _UNCOUNTED))


class TickClickingAgent:
	extends "launched_agent.gd"

	func _init() -> void:
		super()
		behavior = "explorer"
		decision_period = maxi(roundi(Engine.physics_ticks_per_second / 10.0), 1)
		_buttons = TickCountedButtons.new()
		_keys.uses_bindings = false

	func _begin_episode() -> void:
		var rebuilds := _has_played
		super()
		if rebuilds:
			get_tree().root.world_2d = World2D.new()

	func _act(continuous: PackedFloat32Array, discrete: PackedInt32Array) -> void:
		super(continuous, discrete)
		for point: Vector2 in (_buttons as TickCountedButtons).aim(discrete[-1]):
			_click(get_tree().root.get_final_transform() * point)

	func _choose_actions() -> void:
		pass  # They are given, and none means none.

	func _branches() -> PackedInt32Array:
		return super() + PackedInt32Array([TickCountedButtons.CHOICES])

	func _tickbridge_name_actions() -> void:
		super()
		_tickbridge_link.add_action_name("tickbridge.click", true, TickCountedButtons.CHOICES)

	func _click(pixel: Vector2) -> void:
		# A window that the real mouse is not over would hover nothing.
		get_tree().root.notification(Node.NOTIFICATION_WM_MOUSE_ENTER)
		var events: Array[InputEventMouse] = [InputEventMouseMotion.new()]
		for pressed: bool in [true, false]:
			var event := InputEventMouseButton.new()
			event.button_index = MOUSE_BUTTON_LEFT
			event.button_mask = MOUSE_BUTTON_MASK_LEFT if pressed else 0
			event.pressed = pressed
			events.append(event)
		for event: InputEventMouse in events:
			event.position = pixel
			event.global_position = pixel
			Keys.queue(event)


func _enter_tree() -> void:
	get_parent().call(&"add_command", "tickbridge.explore", _add_agent)
	get_parent().call(&"add_command", "tickbridge.explore.aim", _aim)


# Where an earlier route clicks in this decision.
func _aim(choice: int) -> Array:
	_counted.watch(get_tree())
	return _counted.aim_at_start() + _counted.aim(choice)


func _add_agent(
	player: String, _reach: Array, actions: PackedStringArray, skipped: PackedStringArray
) -> void:
	var agent := TickClickingAgent.new()
	agent._finder.wanted = player
	for action: String in actions if actions else PackedStringArray(ActionChoice.choose()):
		if action not in skipped and action not in agent.actions:
			agent.actions.append(action)
	get_parent().add_child(agent)
