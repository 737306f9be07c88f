using System.Collections.Generic;
using UnityEngine;

namespace Tickbridge
{
    /// <summary>A grid in the XY plane. Ahead is the transform's up, or +Y.</summary>
    [AddComponentMenu("tickbridge/Tick Grid Sensor 2D")]
    public sealed class TickGridSensor2D : TickGridSensor
    {
        static readonly List<Collider2D> Found = new List<Collider2D>();

        private protected override (Vector3, Vector3) FindAxes()
        {
            Vector2 ahead = ((Vector2)(rotateWithAgent ? transform.up : Vector3.up)).normalized;
            if (ahead.sqrMagnitude == 0) ahead = Vector3.up;
            return (new Vector3(ahead.y, -ahead.x, 0), ahead);
        }

        private protected override void Gather()
        {
            Physics2D.SyncTransforms();
            float degrees = Mathf.Atan2(Right.y, Right.x) * Mathf.Rad2Deg;
            int count = Physics2D.OverlapBox(Centre, Size, degrees, Filter2D, Found);
            for (int index = 0; index < count; index++)
            {
                int group = DetectedGroup(Found[index]);
                if (group >= 0) AddCollider(group, Found[index]);
            }
        }

        void AddCollider(int group, Collider2D seen)
        {
            Transform at = seen.transform;
            Vector3 scale = ScaleOf(at), centre = at.TransformPoint(seen.offset);
            switch (seen)
            {
                case BoxCollider2D box:
                    AddBox(group, at, box.offset, box.size);
                    break;
                case CircleCollider2D circle:
                    float radius = circle.radius * Mathf.Max(scale.x, scale.y);
                    AddCapsule(group, centre, Vector3.zero, radius);
                    break;
                case CapsuleCollider2D capsule:
                    float x = capsule.size.x * scale.x / 2, y = capsule.size.y * scale.y / 2;
                    bool upright = capsule.direction == CapsuleDirection2D.Vertical;
                    float half = Mathf.Max(upright ? y - x : x - y, 0);
                    AddCapsule(group, centre, (upright ? at.up : at.right) * half, upright ? x : y);
                    break;
                default:
                    AddBounds(group, seen.bounds);
                    break;
            }
        }
    }
}
