extends "exploring_agent.gd"
## Replays the recordings that `tickbridge explore` wrote in version 0.1, and serves nothing else.
##
## They begin with a reset that rebuilds the scene. They number their clicks among fewer buttons,
## so a click lands where it did only if the same buttons are left out.


class TickCountedButtons:
	extends "buttons.gd"

	const _UNCOUNTED := (
		"quit,exit,fullscreen,full screen,delete,erase,wipe,website,url,http,https,www,link,"
		+ "discord,twitter,github,git hub,itch,steam,wishlist,donate,buy,feedback,browser,folder"
	)

	func usable() -> Array[BaseButton]:
		return super().filter(_is_counted)

	func has_uncounted_at(point: Vector2) -> bool:
		for button: BaseButton in _all:
			if button.is_visible_in_tree() and not _is_counted(button):
				if screen_rect(button).has_point(point):
					return true
		return false

	func _is_counted(button: BaseButton) -> bool:
		return not (button is LinkButton or _says(button, _UNCOUNTED))


func _init(player: String, reach: PackedStringArray) -> void:
	super(player, reach)
	_screen.free()
	_buttons = TickCountedButtons.new()
	_keys.uses_bindings = false


func _begin_episode() -> void:
	var rebuilds := _has_played
	super()
	if rebuilds:
		get_tree().root.world_2d = World2D.new()
		_touches.begin_scene()
		_touches.progress = 0
		_labels.clear()


func _begin_scene() -> void:
	pass  # Rare things were counted across scenes.


func _may_click(point: Vector2) -> bool:
	_clicks = 0
	return not (_buttons as TickCountedButtons).has_uncounted_at(point)
