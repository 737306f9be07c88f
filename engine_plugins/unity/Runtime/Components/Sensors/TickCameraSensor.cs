using UnityEngine;

namespace Tickbridge
{
    /// <summary>A camera's view, drawn only for the ticks on which its agent observes.</summary>
    [AddComponentMenu("tickbridge/Tick Camera Sensor")]
    public sealed class TickCameraSensor : TickImageSensor, IBatchedSensor
    {
        const int DepthBits = 24;

        [Tooltip("Left empty, it is the camera on this object. It may be disabled.")]
        public Camera source;

        [Min(1)]
        public int width = 84;

        [Min(1)]
        public int height = 84;

        RenderTexture target;

        private protected override RenderTexture Picture => target;

        // All cameras are drawn before any is read back, so the GPU is waited for only once.
        void IBatchedSensor.Prepare()
        {
            Require(source != null, "has lost its camera. Disable the agent before that goes.");
            RenderTexture ownTarget = source.targetTexture;
            Rect ownRect = source.rect;
            source.targetTexture = target;
            source.rect = new Rect(0, 0, 1, 1);
            source.Render();
            source.targetTexture = ownTarget;
            source.rect = ownRect;
        }

        private protected override void SetupPicture()
        {
            Require(source != null || TryGetComponent(out source), "needs a camera as its source.");
            Require(width > 0 && height > 0, "needs a width and a height above 0.");
            target = new RenderTexture(width, height, DepthBits);
        }

        private protected override void Release()
        {
            base.Release();
            if (target != null) Destroy(target);
        }
    }
}
