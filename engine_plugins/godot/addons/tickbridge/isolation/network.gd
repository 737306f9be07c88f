extends Object
## Stands in for the addresses that a game gives to Godot's network classes.
##
## A port that the game hosts moves to a free one on the loopback address, so that several copies
## can run at once. Every other address becomes the launcher's dead end, where nothing answers.
## A receiver is null where it is not known, and may be an object of the game's own.

const Isolation := preload("isolation.gd")
const _LOOPBACK := "127.0.0.1"
const _LOCAL_NAMES: PackedStringArray = ["localhost", "::1", "[::1]", "0.0.0.0", "::"]
const _CLASSES: PackedStringArray = [
	"ENetConnection",
	"ENetMultiplayerPeer",
	"HTTPRequest",
	"PacketPeerUDP",
	"StreamPeerTCP",
	"TCPServer",
	"UDPServer",
	"WebSocketMultiplayerPeer",
	"WebSocketPeer",
]
const _TAKE_URLS: PackedStringArray = ["HTTPRequest", "WebSocketMultiplayerPeer", "WebSocketPeer"]

# The real port for each that the game has named, and for each real one.
static var _hosted := {}
# By thread, the host of the call whose port comes next.
static var _hosts := {}
static var _lock := Mutex.new()


static func url(value: Variant, receiver: Variant) -> Variant:
	if not (_is_held(receiver) and Isolation.is_text(value)):
		return value
	var text: String = value
	var scheme := text.get_slice("://", 0) + "://" if "://" in text else ""
	if receiver == null and not (scheme.begins_with("http") or scheme.begins_with("ws")):
		return value
	var place := text.trim_prefix(scheme).get_slice("/", 0)
	var parts := place.rsplit(":", true, 1)
	if place.is_empty():  # Godot's own error tells the developer more.
		return value
	if parts.size() == 2 and _is_local(parts[0]) and _real_port(int(parts[1])):
		var path := text.trim_prefix(scheme + place)
		return "%s%s:%d%s" % [scheme, _LOOPBACK, _real_port(int(parts[1])), path]
	var is_request := Isolation.is_any(receiver, ["HTTPRequest"])
	var failed: Signal = receiver.request_completed if is_request else Signal()
	# A query may hold a key, which does not belong in a report.
	Isolation.stop("network", [text.get_slice("?", 0)], failed)
	return "%s%s:%d" % [scheme, _LOOPBACK, _dead_end()]


## [method port] gets the next argument.
static func host(value: Variant, receiver: Variant) -> Variant:
	_note_host(null)
	if not (_is_held(receiver) and Isolation.is_text(value)):
		return value
	if Isolation.is_any(receiver, _TAKE_URLS) or "://" in value and receiver == null:
		return url(value, receiver)
	_note_host(value)
	if receiver is HTTPClient:  # It may be given no port, and has a default.
		var client: HTTPClient = receiver
		client.set_http_proxy(_LOOPBACK, _dead_end())
		client.set_https_proxy(_LOOPBACK, _dead_end())
		if not _is_local(value):
			_note_host(null)
			Isolation.stop("network", [value])
	return _LOOPBACK


static func port(value: Variant, receiver: Variant) -> Variant:
	var named: Variant = _noted_host()
	if named == null or not (value is int or value is float):
		return value
	var real := _real_port(value) if _is_local(named) else 0
	if _is_local(named) and receiver is PacketPeerUDP and receiver.get_packet_port() == value:
		real = value  # It answers a datagram, and only the game can have sent that.
	if not real:
		Isolation.stop("network", ["%s:%d" % [named, value]])
	elif receiver is HTTPClient:
		receiver.set_http_proxy("", -1)
		receiver.set_https_proxy("", -1)
	return real if real else _dead_end()


static func hosted_port(value: Variant, receiver: Variant) -> Variant:
	if receiver == null or not (_is_held(receiver) and (value is int or value is float)):
		return value
	if Isolation.is_any(receiver, ["ENetMultiplayerPeer"]):
		receiver.set_bind_ip(_LOOPBACK)
	var real := _real_port(value)
	if not real:
		real = _find_free_port()
		_lock.lock()
		_hosted[real] = real
		if value:
			_hosted[int(value)] = real
		_lock.unlock()
	return real


static func hosted_address(value: Variant, receiver: Variant) -> Variant:
	return _LOOPBACK if receiver != null and _is_held(receiver) and value is String else value


static func looked_up(value: Variant) -> Variant:
	if not (Isolation.holds("network") and Isolation.is_text(value)):
		return value
	var host_name: String = value
	if host_name.is_valid_ip_address() or _is_local(host_name):
		return value
	Isolation.stop("network", [host_name])
	return ""


## Godot's UPNP searches the local network for routers by itself.
static func search_time(milliseconds: Variant, receiver: Variant) -> Variant:
	if not (Isolation.holds("network") and Isolation.is_any(receiver, ["UPNP", "UPNPMiniUPNP"])):
		return milliseconds
	Isolation.stop("network", ["a search for routers, by UPnP"])
	receiver.discover_multicast_if = _LOOPBACK
	receiver.discover_ipv6 = false
	return 1


static func _note_host(named: Variant) -> void:
	_lock.lock()
	_hosts[OS.get_thread_caller_id()] = named
	_lock.unlock()


static func _noted_host() -> Variant:
	_lock.lock()
	var named: Variant = _hosts.get(OS.get_thread_caller_id())
	_lock.unlock()
	return named


static func _is_held(receiver: Variant) -> bool:
	return Isolation.holds("network") and (receiver == null or _is_godots(receiver))


static func _is_godots(receiver: Variant) -> bool:
	return receiver is HTTPClient or Isolation.is_any(receiver, _CLASSES)


static func _is_local(host_name: String) -> bool:
	return (
		host_name.to_lower() in _LOCAL_NAMES
		or (host_name.is_valid_ip_address() and host_name.begins_with("127."))
		or host_name in IP.get_local_addresses()
	)


static func _real_port(named: int) -> int:
	_lock.lock()
	var real: int = _hosted.get(named, 0)
	_lock.unlock()
	return real


static func _find_free_port() -> int:
	var stream := TCPServer.new()
	var datagrams := PacketPeerUDP.new()
	while stream.listen(0, _LOOPBACK) == OK:
		var free := stream.get_local_port()
		stream.stop()
		if datagrams.bind(free, _LOOPBACK) == OK:
			datagrams.close()
			return free
	return 0


static func _dead_end() -> int:
	return Isolation.settings["dead_end"]
