using UnityEngine;

namespace Tickbridge
{
    /// <summary>
    /// Rays or sphere casts around the transform's forward. Those of all agents of a behavior are
    /// cast in one batch, on Unity's worker threads.
    /// </summary>
    [AddComponentMenu("tickbridge/Tick Ray Sensor 3D")]
    public sealed class TickRaySensor3D : TickRaySensor, IBatchedSensor
    {
        static RaycastHit[] found = new RaycastHit[16];

        public float startVerticalOffset;
        public float endVerticalOffset;

        void IBatchedSensor.Prepare()
        {
            for (int ray = 0; ray < Hits.Length; ray++)
            {
                RayBatch.Add(this, ray, CastOf(ray, Hits.Length), layerMask, Triggers);
            }
        }

        internal void Receive(int ray, in Cast cast, RaycastHit hit)
        {
            Collider seen = hit.collider;
            if (seen != null && !Counts(hit))
            {
                hit = NearestThatCounts(cast);
                seen = hit.collider;
            }
            Hits[ray] = seen == null
                ? RayHit.Miss
                : new RayHit(GroupOf(seen), cast.FractionAt(hit.distance));
        }

        private protected override (Vector3, Vector3) LocalEnds(Vector2 reach)
        {
            var end = new Vector3(reach.x, endVerticalOffset, reach.y);
            return (Vector3.up * startVerticalOffset, end);
        }

        private protected override void Gather() => RayBatch.Complete();

        // As in Physics.SphereCast, what a sphere overlaps at its start is not a hit.
        // Before Unity 2022.2, a batch cannot be told to pass through triggers.
        bool Counts(RaycastHit hit)
        {
            Collider seen = hit.collider;
            return hit.distance > 0 && (detectTriggers || !seen.isTrigger) && !IsOwn(seen);
        }

        // A batch gives only the first hit, so a ray that meets its own body is cast again.
        RaycastHit NearestThatCounts(in Cast cast)
        {
            int count;
            while ((count = CastThroughAll(cast)) == found.Length)
            {
                found = new RaycastHit[count * 2];
            }
            RaycastHit nearest = default;
            for (int index = 0; index < count; index++)
            {
                bool isNearer = nearest.distance == 0 || found[index].distance < nearest.distance;
                if (isNearer && Counts(found[index])) nearest = found[index];
            }
            return nearest;
        }

        int CastThroughAll(in Cast cast)
        {
            return cast.Radius > 0
                ? Physics.SphereCastNonAlloc(
                    cast.Start, cast.Radius, cast.Direction, found, cast.Length, layerMask,
                    Triggers)
                : Physics.RaycastNonAlloc(
                    cast.Start, cast.Direction, found, cast.Length, layerMask, Triggers);
        }
    }
}
