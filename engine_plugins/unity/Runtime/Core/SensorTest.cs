using System;
using System.Linq;

namespace Tickbridge
{
    /// <summary>For tests of sensors. It needs no hub and no bridge.</summary>
    public static unsafe class SensorTest
    {
        /// <summary>What a float frame holds where its sensor wrote nothing.</summary>
        public const float Unwritten = -1337;

        /// <summary>Null if one frame is as expected; else the first difference.</summary>
        /// <param name="expected">Flat. For a uint8 sensor, byte / 255.</param>
        public static string CompareObservation(
            ISensor sensor, float[] expected, float tolerance = 1e-6f)
        {
            SensorSpec spec = sensor.Spec;
            int size = spec.Shape.Aggregate(1, (product, side) => checked(product * side));
            string name = $"Sensor '{spec.Name}'";
            if (expected.Length != size)
            {
                return $"{name} has {size} values, but {expected.Length} were expected.";
            }
            float[] actual = Observe(sensor, spec, size, out NativeWriter state);
            for (int index = 0; index < size; index++)
            {
                if (Math.Abs(actual[index] - expected[index]) <= tolerance) continue;
                string found = actual[index] == Unwritten ? "nothing" : Text(actual[index]);
                return $"{name} wrote {found} at [{Position(spec, index)}], "
                    + $"but {Text(expected[index])} was expected.";
            }
            if (state.Count > size) return $"{name} wrote {state.Count} values, not {size}.";
            return state.Strays > 0 ? $"{name} wrote outside its shape." : null;
        }

        /// <summary>The same, for an (h, w, c) array.</summary>
        public static string CompareObservation(
            ISensor sensor, float[,,] expected, float tolerance = 1e-6f)
        {
            SensorSpec spec = sensor.Spec;
            int[] shape = { expected.GetLength(0), expected.GetLength(1), expected.GetLength(2) };
            return shape.SequenceEqual(spec.Shape)
                ? CompareObservation(sensor, expected.Cast<float>().ToArray(), tolerance)
                : $"Sensor '{spec.Name}' has shape ({string.Join(", ", spec.Shape)}), "
                    + $"but ({string.Join(", ", shape)}) was expected.";
        }

        static float[] Observe(ISensor sensor, SensorSpec spec, int size, out NativeWriter state)
        {
            float[] frame = Enumerable.Repeat(Unwritten, size).ToArray();
            (sensor as IBatchedSensor)?.Prepare();
            if (spec.Dtype == SensorDtype.Float32)
            {
                fixed (float* data = frame) state = Write(sensor, spec, data);
                return frame;
            }
            // No byte is free to mark a gap, so it writes once over zeros and once over 255s.
            var low = new byte[size];
            byte[] high = Enumerable.Repeat(byte.MaxValue, size).ToArray();
            fixed (byte* data = low) state = Write(sensor, spec, data);
            fixed (byte* data = high) Write(sensor, spec, data);
            for (int index = 0; index < size; index++)
            {
                if (low[index] != 0 || high[index] != 255) frame[index] = low[index] / 255f;
            }
            return frame;
        }

        static NativeWriter Write(ISensor sensor, SensorSpec spec, void* data)
        {
            var writer = new ObservationWriter();
            Native.tb_writer_init(ref writer.State, data, spec.ToNative(null));
            try
            {
                sensor.Write(writer);
                return writer.State;
            }
            finally
            {
                writer.State = default;
            }
        }

        static string Position(SensorSpec spec, int index)
        {
            var position = new int[spec.Shape.Count];
            for (int axis = position.Length - 1; axis >= 0; axis--)
            {
                index = Math.DivRem(index, spec.Shape[axis], out position[axis]);
            }
            return string.Join(", ", position);
        }

        static string Text(float value) => FormattableString.Invariant($"{value}");
    }
}
