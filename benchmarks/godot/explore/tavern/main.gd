extends Control
## A dialogue game: type a name, and choose answers. It has four planted bugs.

# Each passage has its answers, with the passage that each leads to.
const _STORY := {
	"door": {"Go in": "hall", "Walk on": "door"},
	"hall": {"The keeper": "keeper", "The stranger": "stranger", "Leave": "door"},
	"keeper": {"Ask for work": "work", "Order ale": "ale", "Back": "hall"},
	"ale": {"Another": "ale", "Enough": "hall"},
	"work": {"Take the key": "key", "Refuse": "door", "Haggle": "door"},
	"key": {"Back": "hall"},
	"stranger": {"Insult him": "door", "Listen": "rumor", "Rob him": "door"},
	"rumor": {"Laugh": "door", "Go to the cellar": "cellar", "Tell the keeper": "door"},
	"cellar": {"Left": "door", "Ahead": "tunnel", "Right": "door"},
	"tunnel": {"Climb": "door", "Shout": "door", "Swim": "vault"},
	"vault": {"Open the chest": "chest", "Flee": "door"},
	"chest": {"The end": "door"},
}
const _FADE_SECONDS := 0.5

var hero := ""
var passage := ""
var has_key := false
var ales := 0

var _page := VBoxContainer.new()


func _ready() -> void:
	_page.position = Vector2(380, 180)
	add_child(_page)
	var field := LineEdit.new()
	field.name = "HeroName"
	field.custom_minimum_size.x = 200.0
	_page.add_child(field)
	_add_answer("Begin", func() -> void: _begin(field.text))


func _begin(typed: String) -> void:
	if typed:
		hero = typed
		_go_to("door")


func _go_to(next: String) -> void:
	for child: Node in _page.get_children():
		child.queue_free()
	await get_tree().create_timer(_FADE_SECONDS).timeout
	passage = next
	_take_effect()
	var heading := Label.new()
	heading.text = "%s: the %s" % [hero, passage]
	_page.add_child(heading)
	for answer: String in _STORY[passage]:
		_add_answer(answer, _go_to.bind(_STORY[passage][answer]))


func _take_effect() -> void:
	match passage:
		"door":
			has_key = false
			ales = 0
		"keeper":
			push_error("Planted: the keeper has no portrait.")
		"ale":
			ales += 1
			if ales == 6:
				push_error("Planted: the sixth ale has no line.")
		"key":
			has_key = true
		"vault":
			push_error("Planted: the vault has no music.")
		"chest":
			if has_key:
				push_error("Planted: the unlocked chest has nothing in it.")


func _add_answer(title: String, action: Callable) -> void:
	var button := Button.new()
	button.text = title
	button.pressed.connect(action)
	_page.add_child(button, true)
