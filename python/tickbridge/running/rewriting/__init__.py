"""Rewrites a launched Godot project's scripts, and is the only part that reads GDScript.

`script` splits a source into tokens, `rules` says what can be changed, `survey` applies rules to
a project's files, and `overlay` packs the result for the addon's `launched/overlay.gd`. Every line
keeps its number, and the project's own files are never written.
"""
