using System;
using UnityEngine;

namespace Tickbridge
{
    /// <summary>A varying number of entities, padded with zeros and cleared once written.</summary>
    [AddComponentMenu("tickbridge/Tick Buffer Sensor")]
    public sealed class TickBufferSensor : TickSensor
    {
        [Min(1)]
        public int maxEntities = 8;

        [Tooltip("The values of each entity."), Min(1)]
        public int entitySize = 4;

        float[] values = Array.Empty<float>();
        int count;

        protected override SensorKind Kind => SensorKind.Buffer;

        /// <summary>Adds an entity. Those past the most are dropped, with a warning.</summary>
        public void AppendObservation(ReadOnlySpan<float> entity)
        {
            if (entity.Length != entitySize)
            {
                Require(false, $"takes entities of {entitySize} values, and got {entity.Length}.");
            }
            if (count < maxEntities)
            {
                if (values.Length != maxEntities * entitySize)
                {
                    Array.Resize(ref values, maxEntities * entitySize);
                }
                entity.CopyTo(new Span<float>(values, count * entitySize, entitySize));
            }
            if (count < int.MaxValue) count++; // With no hub, nothing ever writes it.
        }

        public override void Write(ObservationWriter writer)
        {
            int given = count;
            count = 0;
            writer.AddEntities(values, given);
        }

        public override void OnEpisodeBegin() => count = 0;

        protected override int[] Setup() => new[] { maxEntities, entitySize };
    }
}
