using UnityEngine;

namespace Tickbridge
{
    /// <summary>Unity's own types, in observations and in commands.</summary>
    public static class UnityValues
    {
        public static void AddObservation(this ObservationWriter writer, Vector2 value)
        {
            writer.AddObservation(value.x);
            writer.AddObservation(value.y);
        }

        public static void AddObservation(this ObservationWriter writer, Vector3 value)
        {
            writer.AddObservation(value.x);
            writer.AddObservation(value.y);
            writer.AddObservation(value.z);
        }

        public static void AddObservation(this ObservationWriter writer, Quaternion value)
        {
            writer.AddObservation(value.x);
            writer.AddObservation(value.y);
            writer.AddObservation(value.z);
            writer.AddObservation(value.w);
        }

        internal static void AddTo(Values values)
        {
            values.HandleType = typeof(Object);
            values.AddVector(2, v => new Vector2(v[0], v[1]), v => new[] { v.x, v.y });
            values.AddVector(3, v => new Vector3(v[0], v[1], v[2]), v => new[] { v.x, v.y, v.z });
            values.AddVector(
                4, v => new Quaternion(v[0], v[1], v[2], v[3]), v => new[] { v.x, v.y, v.z, v.w });
        }
    }
}
