"""Every error that tickbridge raises. `exit_status` is what the command line exits with."""


class BridgeError(Exception):
    """The base of all tickbridge errors."""

    exit_status = 1


class InputError(BridgeError):
    """A game, model, file, argument or value cannot be used as it is."""

    exit_status = 2


class NoBatchError(InputError):
    """The time ran out before an engine had anything to decide. The hub can still be used."""


class EngineLostError(BridgeError):
    """An engine died, hung, broke the protocol or quit. The hub's other engines go on.

    Attributes:
        engine: Its index, as in `Batch.engine`.
        quit: It said goodbye first, as when a person closes the game.
    """

    def __init__(self, message: str, engine: int = 0, quit: bool = False) -> None:
        super().__init__(message)
        self.engine = engine
        self.quit = quit


class EngineHungError(EngineLostError):
    """A launched engine finished no tick within its time-out, and was stopped."""


class AgentScriptError(BridgeError):
    """A script error inside an agent's or a sensor's own callback has ended a command."""


class CommandError(BridgeError):
    """The base of the errors of `Hub.call`. The game goes on."""


class CommandTimeoutError(CommandError):
    """No answer came in time. The command may still run."""


class UnknownCommandError(CommandError):
    """The game or object has no such command. The message lists those that it has."""


class HandleError(CommandError):
    """A handle was never given out, or its object has been removed."""


class ArgumentError(CommandError):
    """A command's arguments are too many, too few, or not what it takes."""


class CommandFailedError(CommandError):
    """The command ran and failed."""
