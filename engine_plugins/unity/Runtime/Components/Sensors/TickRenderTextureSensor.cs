using UnityEngine;

namespace Tickbridge
{
    /// <summary>Whatever a render texture holds when its agent observes.</summary>
    [AddComponentMenu("tickbridge/Tick Render Texture Sensor")]
    public sealed class TickRenderTextureSensor : TickImageSensor
    {
        public RenderTexture source;

        private protected override RenderTexture Picture => source;

        private protected override void SetupPicture()
        {
            Require(source != null, "needs a render texture as its source.");
        }
    }
}
