extends Node2D
## Answers each command with what chance, the clock or the files gave it.

const Deck := preload("deck.gd")
const Dice := preload("dice.gd")
const Pointing := preload("pointing.gd")
const Roller := preload("roller.gd")

static var at_load := Time.get_ticks_usec()

var _made: Array[RandomNumberGenerator] = []


func _ready() -> void:
	randomize()
	add_child(Roller.new())
	var agent := TickAgent.new()
	agent.discrete_branches = [2]
	add_child(agent)
	add_child(Pointing.new())
	for function: Callable in [chance, clock, start, wait, own, files, fail]:
		var answer := func() -> String: return JSON.stringify(function.call())
		TickBridge.add_command(function.get_method(), answer)


func chance() -> Dictionary:
	var drawn := {"kept": Keeper.generator.randi(), "subclass": Dice.new().randi()}
	randomize()
	drawn["global"] = randi()
	var as_callable := randomize
	as_callable.call()
	drawn["callable"] = randi()
	var generator := RandomNumberGenerator.new()
	drawn["new"] = generator.randi()
	generator.randomize()
	drawn["again"] = generator.randi()
	generator.randomize.call()
	drawn["method"] = generator.randi()
	_made.map(func(each: Variant) -> void: each.randomize())
	_make().randomize()
	drawn["made"] = _made.pop_back().randi()
	drawn["remainder"] = Time.get_ticks_usec() % 280_001
	seed(int(Time.get_unix_time_from_system()))
	drawn["by_date"] = randi()
	return drawn


func clock(usec := Time.get_ticks_usec()) -> Dictionary:
	var as_callable := Time.get_ticks_msec
	return {
		"usec": usec,
		"msec": as_callable.call(),
		"unix": Time.get_unix_time_from_system(),
		"date": Time.get_datetime_string_from_system(),
		"keys":
		Time.get_datetime_dict_from_system().keys() + Time.get_date_dict_from_system().keys(),
		"fps": Engine.get_frames_per_second(),
		"frames": [Engine.get_physics_frames(), Engine.get_process_frames()],
		"rate": [Engine.physics_ticks_per_second, Engine.time_scale],
	}


func start() -> Array:
	return [at_load, %Time.get("number")]


func wait() -> int:
	var end := Time.get_ticks_msec() + 100
	while Time.get_ticks_msec() < end:
		pass
	for step: int in 1_000_000:
		if Time.get_ticks_msec() > end + 20:
			break
	return Time.get_ticks_usec()


func own() -> Array:
	var deck := Deck.new()
	deck.randomize()
	var shuffles := deck.randomize()
	var up := deck.get_mouse_position()
	return [shuffles, up.y, Keeper.fixed.seed, %Time.get("text"), _make_and_count()]


func files() -> Array:
	var folder := DirAccess.open("res://")
	var listed := [
		folder.get_files(), folder.get_directories(), DirAccess.get_files_at("res://art")
	]
	listed += [folder.change_dir("res://art"), folder.get_current_dir(), folder.get_directories()]
	listed += [
		folder.file_exists("res://main.gd"), DirAccess.dir_exists_absolute("res://art/empty")
	]
	return listed + [ResourceLoader.exists("res://art/dot.svg")]


func fail() -> void:
	%Time.call("fail")
	var nothing: RandomNumberGenerator = null
	nothing.randomize()  # fails


func _make() -> RandomNumberGenerator:
	_made.append(RandomNumberGenerator.new())
	return _made[-1]


func _make_and_count() -> int:
	_make().randomize()
	return _made.size()
