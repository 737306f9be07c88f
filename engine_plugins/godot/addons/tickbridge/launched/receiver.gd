extends RefCounted
## Lets a rewritten call name its receiver again, where evaluating that twice could change the game.

static var _held := []


static func hold(receiver: Variant) -> Variant:
	_held.push_back(receiver)
	return receiver


static func take() -> Variant:
	return _held.pop_back()
