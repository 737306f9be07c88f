extends RefCounted
## Stands in for `randomize` and `RandomNumberGenerator.new` in rewritten scripts. Until a lockstep
## run gives a seed, they do what Godot's own do.

const _MIN_PRUNED := 256

static var _seed: Variant = null
static var _randomizes := 0
static var _reseeds := 0
# For each generator that the game has left to chance, by its id: the seed that it then had.
static var _generators := {}
static var _prune_at := _MIN_PRUNED
static var _lock := Mutex.new()


## Generators that outlive a reset start again too, unless the game has seeded them itself.
static func follow(run_seed: int) -> void:
	_lock.lock()
	_seed = run_seed
	_randomizes = 0
	_reseeds = 0
	_prune()
	var kept := 0
	for id: int in _generators:
		kept += 1
		_generators[id] = hash([run_seed, "kept", kept])
		(instance_from_id(id) as RandomNumberGenerator).seed = _generators[id]
	_lock.unlock()


static func randomize_global() -> void:
	if _seed == null:
		randomize()
	else:
		_randomizes += 1
		seed(hash([_seed, _randomizes]))  # Recordings depend on this formula.


static func new_generator() -> RandomNumberGenerator:
	var generator := RandomNumberGenerator.new()
	reseed(generator)
	return generator


## Follows a call of `randomize` on any object, which may be a method of the game's own.
static func reseed(object: Variant) -> void:
	if not is_instance_valid(object) or not (object is RandomNumberGenerator):
		return
	var generator: RandomNumberGenerator = object
	_lock.lock()
	if _seed != null:
		_reseeds += 1
		generator.seed = hash([_seed, "generator", _reseeds])
	_generators[generator.get_instance_id()] = generator.seed
	if _generators.size() > _prune_at:
		_prune()
	_lock.unlock()


## For a variable's initial value, in a script that extends RandomNumberGenerator.
static func adopt(generator: RandomNumberGenerator) -> bool:
	reseed(generator)
	return true


## Takes the place of a generator's `randomize` where that is used as a callable.
static func randomizer(original: Callable) -> Callable:
	return _randomize_through.bind(original)


static func _randomize_through(original: Callable) -> void:
	original.call()
	reseed(original.get_object())


static func _prune() -> void:
	for id: int in _generators.keys():
		var generator := instance_from_id(id) as RandomNumberGenerator
		if generator == null or generator.seed != _generators[id]:
			_generators.erase(id)
	_prune_at = maxi(2 * _generators.size(), _MIN_PRUNED)
