using System;
using System.Collections.Generic;
using System.Linq;

namespace Tickbridge
{
    /// <summary>One named observation of an agent.</summary>
    public interface ISensor
    {
        /// <summary>Asked for once, before the agent's first episode.</summary>
        SensorSpec Spec { get; }

        /// <summary>Writes one frame. The writer is valid only during this call.</summary>
        void Write(ObservationWriter writer);
    }

    /// <summary>A sensor whose work is done for many agents at once.</summary>
    public interface IBatchedSensor : ISensor
    {
        /// <summary>
        /// Called on the sensors of all agents of a behavior that are about to observe, before any
        /// of them writes. Queue the work here, and finish it in the first <c>Write</c>.
        /// </summary>
        void Prepare();
    }

    /// <summary>What a sensor's values mean, so that a learner can choose a network.</summary>
    public enum SensorKind { Vector, Rays, Grid, Buffer, Image }

    /// <summary>How a sensor's values travel. A byte stands for its value / 255.</summary>
    public enum SensorDtype { Float32, UInt8 }

    public sealed class SensorSpec
    {
        /// <param name="shape">Of one frame: (n), (rows, n) or (h, w, c).</param>
        /// <param name="stack">Frames kept, oldest first on the last axis.</param>
        public SensorSpec(
            string name,
            IEnumerable<int> shape,
            int stack = 1,
            SensorKind kind = SensorKind.Vector,
            SensorDtype dtype = SensorDtype.Float32)
        {
            Name = name;
            Shape = shape?.ToArray() ?? Array.Empty<int>();
            Stack = stack;
            Kind = kind;
            Dtype = dtype;
            if (Shape.Count < 1 || Shape.Count > 3 || Shape.Min() < 1 || stack < 1)
            {
                throw new BridgeException(
                    $"Sensor '{name}' has shape ({string.Join(", ", Shape)}) and stack {stack}. "
                    + "A shape needs one to three sizes, and every number must be 1 or more.");
            }
        }

        public string Name { get; }
        public IReadOnlyList<int> Shape { get; }
        public int Stack { get; }
        public SensorKind Kind { get; }
        public SensorDtype Dtype { get; }

        /// <summary>What the first values of a frame's last axis stand for, in messages.</summary>
        public IReadOnlyList<string> Labels { get; set; } = Array.Empty<string>();

        /// <summary>What else gives its values their meaning. A policy remembers these.</summary>
        public IReadOnlyDictionary<string, string> Settings { get; set; }

        internal unsafe NativeSensorSpec ToNative(byte* name)
        {
            var spec = new NativeSensorSpec { Name = name, Kind = Kind, Dtype = Dtype };
            spec.Rank = Shape.Count;
            spec.Stack = Stack;
            for (int axis = 0; axis < Shape.Count; axis++) spec.Shape[axis] = Shape[axis];
            return spec;
        }
    }
}
