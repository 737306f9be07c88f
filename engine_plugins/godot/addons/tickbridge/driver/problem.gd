extends RefCounted
## Why something cannot be done. Functions return one in place of their result.

const _MOST_KNOWN := 2000

var text: String
## A name that was not found, and those that there are, among which a client looks for close ones.
var wanted := ""
var known := []
## The request itself is wrong, so waiting will not help.
var is_final := false


func _init(what: String) -> void:
	text = what


func final() -> RefCounted:
	is_final = true
	return self


func among(wanted_name: String, known_names: Array) -> RefCounted:
	wanted = wanted_name
	known = known_names.slice(0, _MOST_KNOWN)
	return self


func to_message() -> Dictionary:
	return {"text": text, "wanted": wanted, "known": known, "refused": is_final}
