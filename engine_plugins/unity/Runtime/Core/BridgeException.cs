using System;

namespace Tickbridge
{
    /// <summary>A mistake in a game's use of tickbridge. Its message names the cure.</summary>
    public class BridgeException : Exception
    {
        public BridgeException(string message, Exception cause = null) : base(message, cause) { }
    }

    /// <summary>A command throws this to refuse its arguments.</summary>
    public sealed class CommandArgumentException : BridgeException
    {
        public CommandArgumentException(string message) : base(message) { }
    }

    /// <summary>Fails a command in the way that the hub is to hear of.</summary>
    internal sealed class CommandException : BridgeException
    {
        public CommandException(Failure failure, string message) : base(message)
        {
            Failure = failure;
        }

        public Failure Failure { get; }
    }
}
