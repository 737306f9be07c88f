using System.Collections.Generic;
using StandIn;

namespace UnityEngine
{
    public enum CapsuleDirection2D { Vertical, Horizontal }

    public struct ContactFilter2D
    {
        public bool useTriggers, useLayerMask;
        public LayerMask layerMask;

        internal bool Passes(Collider2D collider)
        {
            return (useTriggers || !collider.isTrigger)
                && (!useLayerMask || (layerMask >> collider.gameObject.layer & 1) != 0);
        }
    }

    public struct RaycastHit2D
    {
        public Collider2D collider { get; internal set; }
        public float distance { get; set; }
    }

    public class Physics2D
    {
        public static void SyncTransforms()
        {
            foreach (Collider2D collider in Collider2D.All) collider.Sync();
        }

        public static int Raycast(
            Vector2 origin, Vector2 direction, ContactFilter2D contactFilter,
            List<RaycastHit2D> results, float distance)
        {
            return CircleCast(origin, 0, direction, contactFilter, results, distance);
        }

        /// <summary>What it starts in is a hit, as it is by default in Unity.</summary>
        public static int CircleCast(
            Vector2 origin, float radius, Vector2 direction, ContactFilter2D contactFilter,
            List<RaycastHit2D> results, float distance)
        {
            results.Clear();
            foreach (Collider2D collider in Collider2D.All)
            {
                float moved = collider.Shape.Sweep(origin, radius, direction.normalized, distance);
                if (moved < 0 || !contactFilter.Passes(collider)) continue;
                results.Add(new RaycastHit2D { collider = collider, distance = moved });
            }
            return results.Count;
        }

        public static int OverlapBox(
            Vector2 point, Vector2 size, float angle, ContactFilter2D contactFilter,
            List<Collider2D> results)
        {
            var box = new Shape { Centre = point, Half = size * 0.5f };
            box.Turn = Quaternion.Euler(0, 0, angle);
            results.Clear();
            foreach (Collider2D collider in Collider2D.All)
            {
                if (contactFilter.Passes(collider) && box.Overlaps(collider.Shape))
                {
                    results.Add(collider);
                }
            }
            return results.Count;
        }
    }

    public class Collider2D : Behaviour
    {
        internal static readonly List<Collider2D> All = new List<Collider2D>();

        /// <summary>As of the last physics step or SyncTransforms.</summary>
        internal Shape Shape;

        public bool isTrigger { get; set; }
        public Vector2 offset { get; set; }
        public Bounds bounds => Shape.Bounds;

        internal void Sync()
        {
            (Shape.Half, Shape.Radius) = Measure(Shape.Abs(transform.lossyScale));
            Shape.Centre = (Vector2)transform.TransformPoint(offset);
            Shape.Turn = transform.rotation;
        }

        internal override void Refresh()
        {
            All.Remove(this);
            if (!IsActive || !enabled) return;
            All.Add(this);
            Sync();
        }

        // A plain Collider2D stands for the kinds that are not modelled, as a unit square.
        private protected virtual (Vector2 Half, float Radius) Measure(Vector2 scale) =>
            (scale * 0.5f, 0);
    }

    public sealed class BoxCollider2D : Collider2D
    {
        public Vector2 size { get; set; } = new Vector2(1, 1);

        private protected override (Vector2, float) Measure(Vector2 scale) =>
            (Vector3.Scale(size, scale) * 0.5f, 0);
    }

    public sealed class CircleCollider2D : Collider2D
    {
        public float radius { get; set; } = 0.5f;

        private protected override (Vector2, float) Measure(Vector2 scale) =>
            (default, radius * Mathf.Max(scale.x, scale.y));
    }

    public sealed class CapsuleCollider2D : Collider2D
    {
        public Vector2 size { get; set; } = new Vector2(1, 2);
        public CapsuleDirection2D direction { get; set; }

        private protected override (Vector2, float) Measure(Vector2 scale)
        {
            Vector2 half = Vector3.Scale(size, scale) * 0.5f;
            return direction == CapsuleDirection2D.Vertical
                ? (new Vector2(0, Mathf.Max(half.y - half.x, 0)), half.x)
                : (new Vector2(Mathf.Max(half.x - half.y, 0), 0), half.y);
        }
    }
}
