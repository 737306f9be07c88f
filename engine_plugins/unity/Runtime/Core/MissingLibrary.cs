using System;
using System.Runtime.InteropServices;

namespace Tickbridge
{
    /// <summary>Says why the native library did not load.</summary>
    internal static class MissingLibrary
    {
        const string AndroidCure = "Under Player Settings > Other Settings, set Scripting Backend "
            + "to IL2CPP, and Target Architectures to ARM64 alone.";

#if UNITY_ANDROID && !UNITY_EDITOR
        const bool OnAndroid = true;
#else
        const bool OnAndroid = false;
#endif

        public static bool IsCauseOf(Exception error) =>
            error is DllNotFoundException or EntryPointNotFoundException or BadImageFormatException;

        public static BridgeException Explain(Exception error)
        {
            string cause = Describe(error, OnAndroid, RuntimeInformation.ProcessArchitecture);
            return new BridgeException(cause, error);
        }

        internal static string Describe(Exception error, bool onAndroid, Architecture processor)
        {
            if (error is EntryPointNotFoundException)
            {
                return "The native library of tickbridge is of another version than its scripts. "
                    + "Run `tickbridge install` on the project, and restart the editor.";
            }
            bool is64Bit = processor == Architecture.X64 || processor == Architecture.Arm64;
            if (onAndroid ? processor != Architecture.Arm64 : !is64Bit)
            {
                return $"This build runs as {processor}, for which tickbridge has no library. "
                    + (onAndroid ? AndroidCure : "Build for x86-64 or ARM64.");
            }
            string platform = onAndroid ? "android" : "all";
            return "The native library of tickbridge is missing for this platform, or could not "
                + $"be loaded. Run `tickbridge install` on the project, with "
                + $"`--platform {platform}` for a build, and restart the editor. "
                + $"The loader said: {error.Message}";
        }
    }
}
