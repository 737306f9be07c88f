extends Control


func play() -> void:
	get_tree().change_scene_to_file("res://meadow.tscn")


func show_credits() -> void:
	print("Credits")
