extends Node2D
## With a hub it has three agents. Alone it has more, and prints what each has done.

const Probe := preload("probe.gd")
const AgentSpec := preload("res://addons/tickbridge/agent_spec.gd")

var _ticks: int = 0


func _ready() -> void:
	_add("Bot", "ten").max_steps = 3
	_add("Person")
	_add("Tester").needs_hub = true
	if TickBridge.is_hub_connected():
		return
	seed(int(OS.get_cmdline_user_args()[0]))
	_add("Swapped", "ten")
	_add("Weak", "ten").skill = 0.5
	_add("Stale", "stale").behavior = "stale"
	_add("Damaged", "damaged")
	for title: String in ["Sampler", "Twin", "Sure", "Clumsy"]:
		var chooser := _add(title, "choosing")
		chooser.behavior = "chooser"
		chooser.discrete_branches = [3]
		chooser.deterministic = title in ["Sure", "Clumsy"]
		chooser.skill = 0.1 if title == "Clumsy" else 1.0


func _physics_process(_delta: float) -> void:
	_ticks += 1
	if TickBridge.is_hub_connected():
		return
	if _ticks == 2:
		($Swapped as Probe).policy = load("res://one.tbpolicy")
	if _ticks == 20:
		($Weak as Probe).skill = 1.0
	if _ticks == 30:
		var report := {}
		for probe: Probe in get_children():
			report[probe.name] = {
				"acted": probe.acted.map(func(array: PackedFloat32Array) -> float: return array[0]),
				"chosen": probe.chosen,
				"episodes": probe.episodes,
				"misfit": AgentSpec.find_misfit(probe, []),
			}
		print("report ", JSON.stringify(report))
		get_tree().quit()


func _add(title: String, policy: String = "") -> Probe:
	var probe := Probe.new()
	probe.name = title
	if not policy.is_empty():
		probe.policy = load("res://%s.tbpolicy" % policy)
	add_child(probe)
	return probe
