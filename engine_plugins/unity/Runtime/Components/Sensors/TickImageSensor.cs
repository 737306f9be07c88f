using System;
using Unity.Collections;
using Unity.Collections.LowLevel.Unsafe;
using UnityEngine;
using UnityEngine.Rendering;

namespace Tickbridge
{
    /// <summary>Reads a render texture back for each decision, with row 0 at the top.</summary>
    public abstract class TickImageSensor : TickSensor
    {
        public bool grayscale;

        [Tooltip("UInt8 sends a quarter of the bytes.")]
        public SensorDtype dtype;

        Texture2D readback;

        private protected TickImageSensor() { }

        protected override SensorKind Kind => SensorKind.Image;

        protected override SensorDtype Dtype => dtype;

        private protected abstract RenderTexture Picture { get; }

        public sealed override unsafe void Write(ObservationWriter writer)
        {
            RenderTexture picture = Picture, active = RenderTexture.active;
            int width = readback.width, height = readback.height;
            Require(
                picture != null && picture.width == width && picture.height == height,
                "has lost its texture, or it has changed size. Keep the size that it began with.");
            RenderTexture.active = picture;
            readback.ReadPixels(new Rect(0, 0, width, height), 0, 0, false);
            RenderTexture.active = active;
            NativeArray<byte> bytes = readback.GetRawTextureData<byte>();
            var pixels = new ReadOnlySpan<byte>(bytes.GetUnsafeReadOnlyPtr(), bytes.Length);
            writer.AddImage(pixels, width, height, bottomUp: true);
        }

        protected sealed override int[] Setup()
        {
            if (SystemInfo.graphicsDeviceType == GraphicsDeviceType.Null)
            {
                // This reaches the hub ahead of the error, and it then starts the game anew.
                TickBridge.Current?.RequestDisplay();
                Require(false, "must draw, and Unity has no graphics device. Start the game "
                    + "without -nographics; where there is no display, under Xvfb.");
            }
            Release();
            SetupPicture();
            readback = new Texture2D(Picture.width, Picture.height, TextureFormat.RGBA32, false);
            return new[] { Picture.height, Picture.width, grayscale ? 1 : 3 };
        }

        /// <summary>Afterwards <see cref="Picture"/> is not null.</summary>
        private protected abstract void SetupPicture();

        private protected virtual void Release()
        {
            if (readback != null) Destroy(readback);
        }

        private protected void OnDestroy() => Release();
    }
}
