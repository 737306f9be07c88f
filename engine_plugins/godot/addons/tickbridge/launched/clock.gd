extends RefCounted
## Stands in for the clocks in rewritten scripts. Until a lockstep run gives a seed, it reads the
## real ones.
##
## A tick lasts as long as it does for a player. Each reading within it takes a microsecond, so two
## readings differ and a loop that waits for the clock ends. The next tick makes up for those.

const TickClock := preload("clock.gd")
const _SECOND := 1_000_000
const _DAY_SECONDS := 86_400
const _FIRST_DAY := 1_767_225_600  # 1 January 2026, as a Unix time
const _WAITING_STEP_USEC := 100

static var _is_real := true
static var _tick_rate := 60
static var _main_thread := OS.get_main_thread_id()
# The frame of the latest seed, the time at which that frame began, and what a game that is launched
# with that seed reads at first. Times are in microseconds since the engine started.
static var _first_frame := 0
static var _origin := 0
static var _fresh_origin := 0
# By how much overlong ticks have delayed the clock since then.
static var _delay := 0
# The Unix time at which the engine started, in seconds: for this game, and for that fresh one.
static var _epoch := 0
static var _fresh_epoch := 0
# The latest reading and its frame. Other threads count apart, as they read at no fixed moment.
static var _frame := -1
static var _now := 0
static var _thread_now := 0


## For a reading in the condition of a `while`, whose body may take long.
class TickWaiting:
	static func get_ticks_usec() -> int:
		return TickClock._read(_WAITING_STEP_USEC)

	static func get_ticks_msec() -> int:
		return floori(get_ticks_usec() / 1e3)

	static func get_unix_time_from_system() -> float:
		get_ticks_usec()
		return TickClock.get_unix_time_from_system()


## For a reading that the game turns into a seed or a phase. It starts again at a reset with a seed,
## so that the run repeats. The other readings may be compared with earlier ones, and never go back.
class TickSinceReset:
	static func get_ticks_usec() -> int:
		return TickClock._read(1) - TickClock._origin + TickClock._fresh_origin

	static func get_ticks_msec() -> int:
		return floori(get_ticks_usec() / 1e3)

	static func get_unix_time_from_system() -> float:
		if TickClock._is_real:
			return Time.get_unix_time_from_system()
		return TickClock._fresh_epoch + get_ticks_usec() / 1e6


## The seed chooses a day of the year, a time of day, and how long the engine took to start.
static func follow(run_seed: int, is_launch: bool) -> void:
	var generator := RandomNumberGenerator.new()
	generator.seed = hash([run_seed, "clock"])
	_fresh_origin = generator.randi_range(_SECOND >> 2, _SECOND)
	_fresh_epoch = _FIRST_DAY + generator.randi_range(0, 365 * _DAY_SECONDS)
	if _is_real:
		_tick_rate = Engine.physics_ticks_per_second
	if is_launch:
		_origin = _fresh_origin
		_epoch = _fresh_epoch
	else:
		if _is_real:
			_epoch = ceili(Time.get_unix_time_from_system() - Time.get_ticks_usec() / 1e6)
		# Up to a second is skipped, so that milliseconds round as they did in the seed's last run.
		var now := _read(1)
		_origin = now + posmod(_fresh_origin - now, _SECOND)
	_is_real = false
	_first_frame = Engine.get_process_frames()
	_frame = _first_frame
	_now = _origin
	_delay = 0


static func get_ticks_usec() -> int:
	return _read(1)


# Games call this one most, so it saves a call where `_read` would only count.
static func get_ticks_msec() -> int:
	if _frame != Engine.get_process_frames() or OS.get_thread_caller_id() != _main_thread:
		return floori(_read(1) / 1e3)
	_now += 1
	return floori(_now / 1e3)


static func get_unix_time_from_system() -> float:
	return Time.get_unix_time_from_system() if _is_real else _epoch + _read(1) / 1e6


static func get_datetime_dict_from_system(utc: bool = false) -> Dictionary:
	if _is_real:
		return Time.get_datetime_dict_from_system(utc)
	return Time.get_datetime_dict_from_unix_time(_unix_seconds()).merged({"dst": false})


static func get_date_dict_from_system(utc: bool = false) -> Dictionary:
	if _is_real:
		return Time.get_date_dict_from_system(utc)
	return Time.get_date_dict_from_unix_time(_unix_seconds()).merged({"dst": false})


static func get_time_dict_from_system(utc: bool = false) -> Dictionary:
	if _is_real:
		return Time.get_time_dict_from_system(utc)
	return Time.get_time_dict_from_unix_time(_unix_seconds())


static func get_datetime_string_from_system(utc: bool = false, use_space: bool = false) -> String:
	if _is_real:
		return Time.get_datetime_string_from_system(utc, use_space)
	return Time.get_datetime_string_from_unix_time(_unix_seconds(), use_space)


static func get_date_string_from_system(utc: bool = false) -> String:
	if _is_real:
		return Time.get_date_string_from_system(utc)
	return Time.get_date_string_from_unix_time(_unix_seconds())


static func get_time_string_from_system(utc: bool = false) -> String:
	if _is_real:
		return Time.get_time_string_from_system(utc)
	return Time.get_time_string_from_unix_time(_unix_seconds())


static func get_time_zone_from_system() -> Dictionary:
	return Time.get_time_zone_from_system() if _is_real else {"bias": 0, "name": "UTC"}


static func get_frames_per_second() -> float:
	return Engine.get_frames_per_second() if _is_real else float(_tick_rate)


static func get_frames_drawn() -> int:
	return Engine.get_frames_drawn() if _is_real else Engine.get_process_frames()


static func get_monitor(monitor: Performance.Monitor) -> float:
	if monitor == Performance.TIME_FPS:
		return get_frames_per_second()
	return Performance.get_monitor(monitor)


# These still sleep, since the game may be waiting for a thread.
static func delay_msec(msec: int) -> void:
	delay_usec(msec * 1000)


static func delay_usec(usec: int) -> void:
	OS.delay_usec(usec)
	_read(maxi(usec, 0))


static func _unix_seconds() -> int:
	return floori(_epoch + _read(_WAITING_STEP_USEC) / 1e6)


static func _read(step: int) -> int:
	if _is_real:
		return Time.get_ticks_usec()
	var frame := Engine.get_process_frames()
	if OS.get_thread_caller_id() != _main_thread:
		_thread_now = maxi(_thread_now, maxi(_now, _start_of(frame))) + step
		return _thread_now
	if frame != _frame:
		# A tick that the game has made last too long delays all that follow.
		_delay += maxi(_now - _start_of(_frame + 1), 0)
		_frame = frame
		_now = _start_of(frame)
	_now += step
	return _now


static func _start_of(frame: int) -> int:
	return _origin + _delay + floori(float(frame - _first_frame) * _SECOND / _tick_rate)
