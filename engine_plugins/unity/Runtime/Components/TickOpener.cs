using UnityEngine;

namespace Tickbridge
{
    /// <summary>Opens each tick before the game's scripts, and stops the bridge.</summary>
    [AddComponentMenu(""), DefaultExecutionOrder(-32000)]
    internal sealed class TickOpener : MonoBehaviour
    {
        void FixedUpdate() => TickBridge.OpenTick();

        void Update()
        {
            TickBridge.KeepPace();
            if (Time.timeScale != 0) return;
            // FixedUpdate has stopped, and the hub must still be able to call commands.
            TickBridge.OpenTick();
            TickBridge.CloseTick();
        }

        // Unity calls this on leaving Play, before a domain reload, and on quitting.
        void OnDisable() => TickBridge.Stop();
    }
}
