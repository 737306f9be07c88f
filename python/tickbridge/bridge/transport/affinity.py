"""Whether a hub may step off the processor core that one of its engines runs on.

That halves the time of a small exchange on Linux. But it sets the thread's CPU affinity for a
moment, which is no library's business, so only a program that owns its process allows it.
"""

_allowed = False


def allow_moving() -> None:
    """Lets the hubs that are made from now on change their thread's core."""
    global _allowed  # noqa: PLW0603 - it is the process's to decide
    _allowed = True


def may_move() -> bool:
    return _allowed
