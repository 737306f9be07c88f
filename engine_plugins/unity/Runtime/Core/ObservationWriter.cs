using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;

namespace Tickbridge
{
    /// <summary>
    /// Writes one frame of one sensor, straight into the hub's table. Too many values are cut and
    /// too few are padded with zeros, with a warning. Between observations it takes nothing.
    /// </summary>
    public sealed unsafe class ObservationWriter
    {
        internal NativeWriter State;

        internal ObservationWriter() { }

        /// <summary>Sets one value. Appending goes on after the highest index so far.</summary>
        public float this[int index]
        {
            set
            {
                if (index < 0) State.Strays++;
                else Native.tb_write_at(ref State, index, value);
            }
        }

        /// <summary>Sets one cell. The cells that are left out stay 0.</summary>
        public float this[int h, int w, int c]
        {
            set => Native.tb_write_cell(ref State, h, w, c, value);
        }

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public void AddObservation(float value)
        {
            if (State.Count < State.Size && State.Dtype == SensorDtype.Float32)
            {
                ((float*)State.Data)[State.Count++] = value;
            }
            else
            {
                Native.tb_write(ref State, value);
            }
        }

        public void AddObservation(int value) => AddObservation((float)value);

        public void AddObservation(bool value) => AddObservation(value ? 1f : 0f);

        /// <summary>Appends an array or a span in one copy. This is the fastest way.</summary>
        public void AddObservation(ReadOnlySpan<float> values)
        {
            fixed (float* first = values) Native.tb_write_floats(ref State, first, values.Length);
        }

        public void AddList(IList<float> values)
        {
            if (values is float[] array)
            {
                AddObservation(array);
                return;
            }
            for (int index = 0; index < values.Count; index++) AddObservation(values[index]);
        }

        /// <summary>Each byte stands for byte / 255.</summary>
        public void AddBytes(ReadOnlySpan<byte> values)
        {
            fixed (byte* first = values) Native.tb_write_bytes(ref State, first, values.Length);
        }

        /// <summary>Appends <c>count</c> values, all 0 if the index is out of range.</summary>
        public void AddOneHotObservation(int index, int count)
        {
            Native.tb_write_one_hot(ref State, index, NotNegative(count, nameof(count)));
        }

        /// <summary>For each ray: its group's one-hot, 1 for a miss, and its fraction.</summary>
        public void AddRays(ReadOnlySpan<RayHit> hits, int groupCount)
        {
            NotNegative(groupCount, nameof(groupCount));
            fixed (RayHit* first = hits)
            {
                Native.tb_write_rays(ref State, first, hits.Length, groupCount);
            }
        }

        public void AddRayDistances(ReadOnlySpan<RayHit> hits)
        {
            fixed (RayHit* first = hits)
            {
                Native.tb_write_ray_distances(ref State, first, hits.Length);
            }
        }

        /// <summary>Fills a whole float frame of the grid's shape.</summary>
        public void AddGrid(in GridSpec grid, ReadOnlySpan<Footprint> objects)
        {
            fixed (Footprint* first = objects)
            {
                Native.tb_write_grid(ref State, grid, first, objects.Length);
            }
        }

        /// <summary>Fills a whole (max, size) frame from entities that lie end to end.</summary>
        public void AddEntities(ReadOnlySpan<float> values)
        {
            if (State.Size == 0) return;
            int size = State.Shape[2];
            if (values.Length % size != 0)
            {
                throw new BridgeException(
                    $"{values.Length} values are not whole entities of {size} values each.");
            }
            AddEntities(values, values.Length / size);
        }

        /// <summary>
        /// Fills a whole (height, width, c) frame with row 0 at the top; c = 1 gives grey.
        /// </summary>
        /// <param name="pixels">RGB24 or RGBA32, in packed rows.</param>
        /// <param name="bottomUp">The first row in memory is the bottom one, as in Unity.</param>
        public void AddImage(ReadOnlySpan<byte> pixels, int width, int height, bool bottomUp)
        {
            if (State.Size == 0) return;
            long area = (long)width * height;
            int channels = pixels.Length == area * 3 ? 3 : pixels.Length == area * 4 ? 4 : 0;
            var image = new NativeImage { Width = width, Height = height, Channels = channels };
            image.BottomUp = bottomUp ? 1 : 0;
            fixed (byte* first = pixels)
            {
                image.Pixels = first;
                if (channels > 0 && Native.tb_write_image(ref State, image) != 0) return;
            }
            throw new BridgeException(
                $"An image {width} wide and {height} high, in {pixels.Length} bytes, does not fit "
                + $"the shape ({State.Shape[0]}, {State.Shape[1]}, {State.Shape[2]}). "
                + "Give RGB24 or RGBA32 pixels of the sensor's height and width.");
        }

        /// <summary>Of <c>count</c> entities, those that cannot fit may be left out.</summary>
        internal void AddEntities(ReadOnlySpan<float> values, int count)
        {
            if (values.Length < Math.Min((long)count * State.Shape[2], State.Size))
            {
                throw new BridgeException("A buffer's size has changed since its agent began.");
            }
            fixed (float* first = values) Native.tb_write_entities(ref State, first, count);
        }

        static int NotNegative(int count, string name)
        {
            return count >= 0 ? count : throw new BridgeException($"{name} is {count}, below 0.");
        }
    }
}
