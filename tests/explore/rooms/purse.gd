extends Node

var contents := RefCounted.new()
