extends Object
## Holds the controls that open a link or change a file with no script's help, where the system
## does not.

const Isolation := preload("isolation.gd")
# Older versions of Godot lack some of these.
const _DIALOG_ABILITIES: PackedStringArray = [
	"use_native_dialog", "folder_creation_enabled", "deleting_enabled"
]


static func watch(tree: SceneTree) -> void:
	if Isolation.settings.get("held") and not Isolation.settings["is_guarded"]:
		tree.node_added.connect(_hold)


static func _hold(node: Node) -> void:
	if (
		node is LinkButton
		and Isolation.holds("programs")
		and not node.has_meta(&"_tickbridge_held")
	):
		var button: LinkButton = node
		button.set_meta(&"_tickbridge_held", true)
		button.button_down.connect(_take_link.bind(button))
		button.pressed.connect(_stop_link.bind(button))
		_take_link(button)
	elif node.is_class("FileDialog") and Isolation.holds("files"):
		for ability: String in _DIALOG_ABILITIES:
			node.set(ability, false)


## The button opens its link before it emits a signal, so it must not have one by then.
static func _take_link(button: LinkButton) -> void:
	if button.uri:
		button.set_meta(&"_tickbridge_link", button.uri)
		button.uri = ""


static func _stop_link(button: LinkButton) -> void:
	if button.has_meta(&"_tickbridge_link"):
		Isolation.stop("programs", [button.get_meta(&"_tickbridge_link")])
