"""Linux's guard: the kernel asks the launcher before a game's system call that could do harm.

It guards against accidents. A game that sets out to get past it can.
"""
