using System;

namespace Tickbridge
{
    /// <summary>
    /// A .tbpolicy file, ready to decide for agents. Those of a behavior that share it run as one
    /// batch. Use it from the bridge's thread.
    /// </summary>
    public sealed class LoadedPolicy : IDisposable
    {
        const int ErrorSize = 1024; // TB_POLICY_ERROR_SIZE

        IntPtr handle;

        /// <summary>Any bytes are safe to give, such as a mod's.</summary>
        /// <exception cref="BridgeException">They are refused. It says why.</exception>
        public unsafe LoadedPolicy(ReadOnlySpan<byte> file)
        {
            byte* error = stackalloc byte[ErrorSize];
            try
            {
                fixed (byte* bytes = file)
                {
                    handle = Native.tb_policy_load(bytes, (UIntPtr)file.Length, error);
                }
            }
            catch (Exception missing) when (MissingLibrary.IsCauseOf(missing))
            {
                throw MissingLibrary.Explain(missing);
            }
            if (handle == IntPtr.Zero) throw new BridgeException(Texts.Read(error));
        }

        internal IntPtr Handle => handle != IntPtr.Zero
            ? handle
            : throw new BridgeException("The policy was disposed before its agent could take it.");

        /// <summary>Agents that already play it go on doing so.</summary>
        public void Dispose()
        {
            Native.tb_policy_release(handle);
            handle = IntPtr.Zero;
        }
    }
}
