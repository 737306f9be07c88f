using System.Collections.Generic;
using StandIn;

namespace UnityEngine
{
    public class Collider : Component
    {
        internal static readonly List<Collider> All = new List<Collider>();

        /// <summary>As of the last physics step or SyncTransforms.</summary>
        internal Shape Shape;

        public bool isTrigger { get; set; }
        public Bounds bounds => Shape.Bounds;

        internal void Sync() => Shape = Measure(Shape.Abs(transform.lossyScale));

        internal override void Refresh()
        {
            All.Remove(this);
            if (!IsActive) return;
            All.Add(this);
            Sync();
        }

        // A plain Collider stands for the kinds that are not modelled, as a unit cube.
        private protected virtual Shape Measure(Vector3 scale) => At(Vector3.zero, scale * 0.5f, 0);

        private protected Shape At(Vector3 centre, Vector3 half, float radius) => new Shape
        {
            Centre = transform.TransformPoint(centre),
            Turn = transform.rotation,
            Half = half,
            Radius = radius,
        };
    }

    public class BoxCollider : Collider
    {
        public Vector3 center { get; set; }
        public Vector3 size { get; set; } = Vector3.one;

        private protected override Shape Measure(Vector3 scale) =>
            At(center, Vector3.Scale(size, scale) * 0.5f, 0);
    }

    public class SphereCollider : Collider
    {
        public Vector3 center { get; set; }
        public float radius { get; set; } = 0.5f;

        private protected override Shape Measure(Vector3 scale) =>
            At(center, Vector3.zero, radius * Mathf.Max(scale.x, Mathf.Max(scale.y, scale.z)));
    }

    public class CapsuleCollider : Collider
    {
        public Vector3 center { get; set; }
        public float radius { get; set; } = 0.5f;
        public float height { get; set; } = 2;
        public int direction { get; set; } = 1;

        private protected override Shape Measure(Vector3 scale)
        {
            float girth =
                radius * Mathf.Max(scale[(direction + 1) % 3], scale[(direction + 2) % 3]);
            Vector3 axis = direction == 0 ? Vector3.right
                : direction == 1 ? Vector3.up
                : Vector3.forward;
            return At(center, axis * Mathf.Max(height * scale[direction] / 2 - girth, 0), girth);
        }
    }

    /// <summary>A ball of radius 0.5 that slides without friction.</summary>
    public class Rigidbody : Component
    {
        internal static readonly List<Rigidbody> All = new List<Rigidbody>();

        Vector3 speed;

#if UNITY_6000_0_OR_NEWER
        public Vector3 linearVelocity { get => speed; set => speed = value; }
#else
        public Vector3 velocity { get => speed; set => speed = value; }
#endif
        public Vector3 angularVelocity { get; set; }
        public Vector3 position { get; set; }
        public float sleepThreshold { get; set; }

        internal override void Refresh()
        {
            All.Remove(this);
            if (!IsActive) return;
            All.Add(this);
            position = transform.position;
        }

        internal void Step(float seconds)
        {
            speed += Physics.gravity * seconds;
            position += speed * seconds;
            foreach (Collider other in Collider.All)
            {
                Vector3 away = other.Shape.Away(position), normal = away.normalized;
                float depth = 0.5f + other.Shape.Radius - away.magnitude;
                if (depth < 0 || other.gameObject == gameObject) continue;
                position += normal * depth;
                speed -= normal * Mathf.Min(Vector3.Dot(speed, normal), 0);
            }
            transform.position = position;
        }
    }
}
