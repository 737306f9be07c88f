using UnityEngine;

namespace StandIn
{
    /// <summary>A turned box that is grown by a radius, which every collider here is.</summary>
    internal struct Shape
    {
        const float Touching = 1e-5f;

        public Vector3 Centre, Half;
        public Quaternion Turn;
        public float Radius;

        public Bounds Bounds => new Bounds(
            Centre,
            (Abs(Turn * Vector3.right) * Half.x + Abs(Turn * Vector3.up) * Half.y
                + Abs(Turn * Vector3.forward) * Half.z + Vector3.one * Radius) * 2);

        public static Vector3 Abs(Vector3 v) =>
            new Vector3(Mathf.Abs(v.x), Mathf.Abs(v.y), Mathf.Abs(v.z));

        /// <summary>From the nearest point of the box to this one.</summary>
        public Vector3 Away(Vector3 point)
        {
            Vector3 v = Quaternion.Inverse(Turn) * (point - Centre);
            return Turn * (v - new Vector3(
                Mathf.Clamp(v.x, -Half.x, Half.x),
                Mathf.Clamp(v.y, -Half.y, Half.y),
                Mathf.Clamp(v.z, -Half.z, Half.z)));
        }

        /// <summary>How far a sphere moves until it touches; -1 if it does not.</summary>
        public float Sweep(Vector3 from, float radius, Vector3 direction, float length)
        {
            for (float moved = 0; moved <= length;)
            {
                float gap = Away(from + direction * moved).magnitude - Radius - radius;
                if (gap < Touching) return moved;
                moved += gap;
            }
            return -1;
        }

        // Projecting back and forth between convex shapes converges on their nearest points.
        public bool Overlaps(Shape other)
        {
            Vector3 point = other.Centre;
            for (int round = 0; round < 64; round++)
            {
                point -= Away(point);
                Vector3 away = other.Away(point);
                if (away.magnitude < Radius + other.Radius + Touching) return true;
                point -= away;
            }
            return false;
        }
    }
}
