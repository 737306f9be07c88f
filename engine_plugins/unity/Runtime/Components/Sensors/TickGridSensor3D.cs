using UnityEngine;

namespace Tickbridge
{
    /// <summary>A level grid in the XZ plane. Ahead is the transform's forward, or +Z.</summary>
    [AddComponentMenu("tickbridge/Tick Grid Sensor 3D")]
    public sealed class TickGridSensor3D : TickGridSensor
    {
        static Collider[] found = new Collider[64];

        [Tooltip("The thickness of the slab in which colliders are seen."), Min(0)]
        public float height = 1;

        private protected override (Vector3, Vector3) FindAxes()
        {
            Vector3 forward = rotateWithAgent ? transform.forward : Vector3.forward;
            Vector3 ahead = new Vector3(forward.x, 0, forward.z).normalized;
            if (ahead.sqrMagnitude == 0) ahead = Vector3.forward;
            return (new Vector3(ahead.z, 0, -ahead.x), ahead);
        }

        private protected override void Gather()
        {
            Physics.SyncTransforms();
            int count;
            while ((count = Overlap()) == found.Length) found = new Collider[count * 2];
            for (int index = 0; index < count; index++)
            {
                int group = DetectedGroup(found[index]);
                if (group >= 0) AddCollider(group, found[index]);
            }
        }

        int Overlap()
        {
            Vector3 half = new Vector3(Size.x, height, Size.y) * 0.5f;
            Quaternion turn = Quaternion.LookRotation(Ahead);
            return Physics.OverlapBoxNonAlloc(Centre, half, found, turn, layerMask, Triggers);
        }

        void AddCollider(int group, Collider seen)
        {
            Transform at = seen.transform;
            Vector3 scale = ScaleOf(at);
            switch (seen)
            {
                case BoxCollider box:
                    AddBox(group, at, box.center, box.size);
                    break;
                case SphereCollider sphere:
                    float largest = Mathf.Max(scale.x, Mathf.Max(scale.y, scale.z));
                    Vector3 centre = at.TransformPoint(sphere.center);
                    AddCapsule(group, centre, Vector3.zero, sphere.radius * largest);
                    break;
                case CapsuleCollider capsule:
                    int axis = capsule.direction;
                    float girth = Mathf.Max(scale[(axis + 1) % 3], scale[(axis + 2) % 3]);
                    float radius = capsule.radius * girth;
                    float half = Mathf.Max(capsule.height * scale[axis] / 2 - radius, 0);
                    Vector3 line = axis == 0 ? at.right : axis == 1 ? at.up : at.forward;
                    AddCapsule(group, at.TransformPoint(capsule.center), line * half, radius);
                    break;
                default:
                    AddBounds(group, seen.bounds);
                    break;
            }
        }
    }
}
