using UnityEngine;

namespace Tickbridge
{
    /// <summary>Closes each tick after the game's scripts, and before the physics step.</summary>
    [AddComponentMenu(""), DefaultExecutionOrder(32000)]
    internal sealed class TickCloser : MonoBehaviour
    {
        void FixedUpdate() => TickBridge.CloseTick();
    }
}
