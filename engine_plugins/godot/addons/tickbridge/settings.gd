@tool
extends RefCounted
## The addon's project settings.

const CHANNEL := "tickbridge/connection/channel"
const CONNECT_IN_RELEASE := "tickbridge/connection/connect_in_release"
const BUDGET_MS := "tickbridge/real_time/budget_ms"
const FALLBACK_MS := "tickbridge/real_time/fallback_ms"

const _DEFAULTS := {CHANNEL: "default", CONNECT_IN_RELEASE: false, BUDGET_MS: 1.0, FALLBACK_MS: 250}
const _RANGES := {BUDGET_MS: "0,100,0.05,or_greater", FALLBACK_MS: "0,5000,1,or_greater"}


## A setting's value, with any override for this build's features.
static func read(setting: String) -> Variant:
	if not ProjectSettings.has_setting(setting):
		return _DEFAULTS[setting]
	return ProjectSettings.get_setting_with_override(setting)


## Lists the settings in the editor. Godot saves only those that differ from their default.
static func declare() -> void:
	for setting: String in _DEFAULTS:
		var default: Variant = _DEFAULTS[setting]
		if not ProjectSettings.has_setting(setting):
			ProjectSettings.set_setting(setting, default)
		ProjectSettings.set_initial_value(setting, default)
		ProjectSettings.set_as_basic(setting, true)
		var info := {"name": setting, "type": typeof(default)}
		if setting in _RANGES:
			info.merge({"hint": PROPERTY_HINT_RANGE, "hint_string": _RANGES[setting]})
		ProjectSettings.add_property_info(info)
