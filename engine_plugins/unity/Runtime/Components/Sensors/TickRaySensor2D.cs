using System.Collections.Generic;
using UnityEngine;

namespace Tickbridge
{
    /// <summary>Rays or circle casts in the XY plane. Ahead is the transform's up.</summary>
    [AddComponentMenu("tickbridge/Tick Ray Sensor 2D")]
    public sealed class TickRaySensor2D : TickRaySensor
    {
        static readonly List<RaycastHit2D> Found = new List<RaycastHit2D>();

        private protected override (Vector3, Vector3) LocalEnds(Vector2 reach)
        {
            return (Vector3.zero, reach);
        }

        private protected override void Gather()
        {
            Physics2D.SyncTransforms();
            for (int ray = 0; ray < Hits.Length; ray++)
            {
                Hits[ray] = Nearest(CastOf(ray, Hits.Length));
            }
        }

        RayHit Nearest(in Cast cast)
        {
            Vector2 start = cast.Start, direction = cast.Direction;
            int count = cast.Radius > 0
                ? Physics2D.CircleCast(start, cast.Radius, direction, Filter2D, Found, cast.Length)
                : Physics2D.Raycast(start, direction, Filter2D, Found, cast.Length);
            int nearest = -1;
            for (int index = 0; index < count; index++)
            {
                bool isNearer = nearest < 0 || Found[index].distance < Found[nearest].distance;
                if (isNearer && !IsOwn(Found[index].collider)) nearest = index;
            }
            if (nearest < 0) return RayHit.Miss;
            RaycastHit2D hit = Found[nearest];
            return new RayHit(GroupOf(hit.collider), cast.FractionAt(hit.distance));
        }
    }
}
