using System;
using System.Collections.Generic;
using UnityEngine;

namespace Tickbridge
{
    /// <summary>One named observation of the <see cref="TickAgent"/> on or above it.</summary>
    public abstract class TickSensor : MonoBehaviour, ISensor
    {
        [Tooltip("Unique within its agent. Left empty, it is the component's class name.")]
        public string sensorName = "";

        [Tooltip("How many frames the observation holds, oldest first on the last axis."), Min(1)]
        public int stack = 1;

        SensorSpec ISensor.Spec
        {
            get
            {
                var spec = new SensorSpec(Name, Setup(), stack, Kind, Dtype) { Labels = Labels };
                Dictionary<string, object> settings = SettingValues.Read(this);
                DescribeSettings(settings);
                spec.Settings = SettingValues.Write(settings);
                return spec;
            }
        }

        /// <summary>Null until the agent's first tick.</summary>
        [field: NonSerialized]
        public TickAgent Agent { get; internal set; }

        protected virtual SensorKind Kind => SensorKind.Vector;

        protected virtual SensorDtype Dtype => SensorDtype.Float32;

        private protected virtual string[] Labels => Array.Empty<string>();

        internal string Name => string.IsNullOrEmpty(sensorName) ? GetType().Name : sensorName;

        /// <summary>Writes one frame. The writer is valid only during this call.</summary>
        public abstract void Write(ObservationWriter writer);

        /// <summary>Called after the agent's own.</summary>
        public virtual void OnEpisodeBegin() { }

        /// <summary>
        /// Returns the shape of one frame: (n), (rows, n) or (h, w, c). It is called before the
        /// agent's first episode, which is the time to make buffers.
        /// </summary>
        protected abstract int[] Setup();

        /// <summary>
        /// Adds to, or removes from, what a policy remembers of the sensor. That starts as its
        /// public fields and its pose.
        /// </summary>
        protected virtual void DescribeSettings(Dictionary<string, object> settings) { }

        internal void Require(bool condition, string cure)
        {
            if (!condition) throw new BridgeException($"Sensor '{Name}' {cure}");
        }
    }
}
