extends Node

var wallet := Gradient.new()
