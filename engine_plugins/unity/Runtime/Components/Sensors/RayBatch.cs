using System.Collections.Generic;
using Unity.Collections;
using UnityEngine;

namespace Tickbridge
{
    /// <summary>Collects the 3D sensors' casts, and runs them as jobs.</summary>
    internal static class RayBatch
    {
        const int CastsPerJob = 32;

        static readonly List<Request> Rays = new List<Request>(), Spheres = new List<Request>();

        public static void Add(
            TickRaySensor3D sensor, int ray, in Cast cast, int layers,
            QueryTriggerInteraction triggers)
        {
            (cast.Radius > 0 ? Spheres : Rays).Add(new Request
            {
                Sensor = sensor,
                Ray = ray,
                Cast = cast,
                Layers = layers,
                Triggers = triggers,
            });
        }

        /// <summary>Hands each sensor its hits.</summary>
        public static void Complete()
        {
            if (Rays.Count + Spheres.Count == 0) return;
            try
            {
                Physics.SyncTransforms();
                if (Rays.Count > 0) CastRays();
                if (Spheres.Count > 0) CastSpheres();
            }
            finally
            {
                Clear();
            }
        }

        public static void Clear()
        {
            Rays.Clear();
            Spheres.Clear();
        }

        static void CastRays()
        {
            var commands = new NativeArray<RaycastCommand>(Rays.Count, Allocator.TempJob);
            for (int index = 0; index < Rays.Count; index++) commands[index] = Rays[index].AsRay();
            using var hits = new NativeArray<RaycastHit>(Rays.Count, Allocator.TempJob);
            RaycastCommand.ScheduleBatch(commands, hits, CastsPerJob).Complete();
            commands.Dispose();
            HandOut(Rays, hits);
        }

        static void CastSpheres()
        {
            int count = Spheres.Count;
            var commands = new NativeArray<SpherecastCommand>(count, Allocator.TempJob);
            for (int index = 0; index < count; index++) commands[index] = Spheres[index].AsSphere();
            using var hits = new NativeArray<RaycastHit>(count, Allocator.TempJob);
            SpherecastCommand.ScheduleBatch(commands, hits, CastsPerJob).Complete();
            commands.Dispose();
            HandOut(Spheres, hits);
        }

        static void HandOut(List<Request> requests, NativeArray<RaycastHit> hits)
        {
            for (int index = 0; index < requests.Count; index++)
            {
                Request request = requests[index];
                if (request.Sensor == null) continue;
                request.Sensor.Receive(request.Ray, request.Cast, hits[index]);
            }
        }

        struct Request
        {
            public TickRaySensor3D Sensor;
            public int Ray, Layers;
            public Cast Cast;
            public QueryTriggerInteraction Triggers;

#if UNITY_2022_2_OR_NEWER
            QueryParameters Query => new QueryParameters(Layers, false, Triggers, false);

            public RaycastCommand AsRay() =>
                new RaycastCommand(Cast.Start, Cast.Direction, Query, Cast.Length);

            public SpherecastCommand AsSphere() =>
                new SpherecastCommand(Cast.Start, Cast.Radius, Cast.Direction, Query, Cast.Length);
#else
            public RaycastCommand AsRay() =>
                new RaycastCommand(Cast.Start, Cast.Direction, Cast.Length, Layers);

            public SpherecastCommand AsSphere() =>
                new SpherecastCommand(Cast.Start, Cast.Radius, Cast.Direction, Cast.Length, Layers);
#endif
        }
    }
}
