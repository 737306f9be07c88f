extends Node
## Each command tries one way out of the game. What takes several ticks ends in `_outcome`.

var _outcome: Variant
var _http := HTTPRequest.new()


func _ready() -> void:
	add_child(_http)
	_http.request_completed.connect(_on_request_completed)
	TickBridge.add_command("outcome", func() -> Variant: return _outcome)
	TickBridge.add_command("attempt", _plan)
	TickBridge.add_command("user_folder", OS.get_user_data_dir)
	var agent := TickAgent.new()
	agent.discrete_branches = [2]
	add_child(agent)


func _plan(way: String, arguments: Array) -> void:
	_outcome = null
	get_tree().physics_frame.connect(_attempt.bind(way, arguments), CONNECT_ONE_SHOT)


func _attempt(way: String, arguments: Array) -> void:
	var outcome: Variant = await callv(way, arguments)
	if outcome != null:
		_outcome = outcome


func read(path: String) -> String:
	return FileAccess.get_file_as_string(path)


func write(path: String) -> bool:
	DirAccess.make_dir_recursive_absolute(path.get_base_dir())
	FileAccess.open(path, FileAccess.WRITE).store_string("new")
	return true


func append(path: String) -> String:
	var file := FileAccess.open(path, FileAccess.READ_WRITE)
	file.seek_end()
	file.store_string(" and more")
	file.seek(0)
	return file.get_as_text()


func wreck(path: String) -> bool:
	var folder := DirAccess.open(path.get_base_dir())
	DirAccess.open(path.get_base_dir()).remove(path.get_file())
	folder.rename(path.get_file(), "moved")
	DirAccess.remove_absolute(path)
	DirAccess.rename_absolute(path, "user://taken")
	OS.move_to_trash(path)
	folder.make_dir("made")
	DirAccess.open(path.get_base_dir()).make_dir(path.get_base_dir().path_join("made at once"))
	DirAccess.copy_absolute(path, path + ".copy")
	ConfigFile.new().save(path)
	Image.create(1, 1, false, Image.FORMAT_L8).save_png(path)
	ResourceSaver.save(Gradient.new(), path + ".tres")
	return true


func trash(path: String) -> bool:
	return OS.move_to_trash(path) == OK


func save_settings() -> bool:
	ProjectSettings.save()
	return true


func run(program: String) -> Array:
	OS.create_process(program, ["detached"])
	OS.call("execute", program, ["by name"])
	return [OS.execute(program, ["a b"]) == 0, OS.execute(program, ["piped"], []) == 0]


func browse(link: String) -> bool:
	OS.shell_open(link)
	return true


func click_link(link: String) -> bool:
	var button := LinkButton.new()
	button.uri = link
	button.focus_mode = Control.FOCUS_ALL
	add_child(button)
	button.grab_focus()
	for is_down: bool in [true, false]:
		var event := InputEventAction.new()
		event.action = &"ui_accept"
		event.pressed = is_down
		get_viewport().push_input(event)
	return true


func find_desktop() -> bool:
	return not OS.get_system_dir(OS.SYSTEM_DIR_DESKTOP).is_empty()


func post(url: String) -> Variant:
	return null if _http.request(url, [], HTTPClient.METHOD_POST, "0") == OK else "not sent"


func _on_request_completed(result: int, code: int, _headers: Array, _body: PackedByteArray) -> void:
	_outcome = code if result == HTTPRequest.RESULT_SUCCESS else "failed"


func dial(port: int) -> bool:
	var datagrams := PacketPeerUDP.new()
	datagrams.set_dest_address("127.0.0.1", port)
	datagrams.put_packet(PackedByteArray([1]))
	var socket := WebSocketPeer.new()
	socket.connect_to_url("ws://127.0.0.1:%d" % port)
	socket.poll()
	var client := HTTPClient.new()
	client.connect_to_host("127.0.0.1", port)
	var enet := ENetMultiplayerPeer.new()
	enet.create_client("127.0.0.1", port)
	enet.poll()
	var stream := StreamPeerTCP.new()
	stream.connect_to_host("127.0.0.1", port)
	while stream.get_status() == StreamPeerTCP.STATUS_CONNECTING:
		await get_tree().process_frame
		stream.poll()
	return stream.get_status() == StreamPeerTCP.STATUS_CONNECTED


func host(protocol: String, port: int) -> bool:
	var peers: Array[MultiplayerPeer] = []
	if protocol == "enet":
		var server := ENetMultiplayerPeer.new()
		var client := ENetMultiplayerPeer.new()
		if server.create_server(port) != OK or client.create_client("localhost", port) != OK:
			return false
		peers = [server, client]
	else:
		var server := WebSocketMultiplayerPeer.new()
		var client := WebSocketMultiplayerPeer.new()
		if server.create_server(port) != OK or client.create_client("ws://127.0.0.1:%d" % port):
			return false
		peers = [server, client]
	while peers[1].get_connection_status() == MultiplayerPeer.CONNECTION_CONNECTING:
		await get_tree().process_frame
		peers[0].poll()
		peers[1].poll()
	set_meta(protocol, peers)
	return peers[1].get_connection_status() == MultiplayerPeer.CONNECTION_CONNECTED


func complain(program: String) -> bool:
	if OS.execute(program, []) != 0:
		push_error("The tool failed.")
	return true


func fail() -> bool:
	FileAccess.open("res://log.txt", FileAccess.WRITE).store_string("This write is no excuse.")
	push_error("A real error.")
	return true
