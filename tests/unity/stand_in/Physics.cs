using Unity.Collections;
using Unity.Jobs;

namespace UnityEngine
{
    public enum QueryTriggerInteraction { UseGlobal, Ignore, Collide }

    public struct LayerMask
    {
        int bits;

        public static implicit operator int(LayerMask mask) => mask.bits;
        public static implicit operator LayerMask(int intVal) => new LayerMask { bits = intVal };
    }

    public struct RaycastHit
    {
        public Collider collider { get; internal set; }
        public float distance { get; set; }
    }

    /// <summary>Queries fill their results in no order of distance, and stop when full.</summary>
    public class Physics
    {
        public const int DefaultRaycastLayers = ~4;

        internal static int Batches;

        static readonly RaycastHit[] AllHits = new RaycastHit[1024];

        public static Vector3 gravity { get; set; } = new Vector3(0, -9.81f, 0);

        public static void SyncTransforms()
        {
            foreach (Collider collider in Collider.All) collider.Sync();
        }

        public static int RaycastNonAlloc(
            Vector3 origin, Vector3 direction, RaycastHit[] results, float maxDistance,
            int layerMask, QueryTriggerInteraction queryTriggerInteraction)
        {
            return SphereCastNonAlloc(
                origin, 0, direction, results, maxDistance, layerMask, queryTriggerInteraction);
        }

        /// <summary>A sphere, unlike a ray, reports what it starts in, at distance 0.</summary>
        public static int SphereCastNonAlloc(
            Vector3 origin, float radius, Vector3 direction, RaycastHit[] results,
            float maxDistance,
            int layerMask, QueryTriggerInteraction queryTriggerInteraction)
        {
            int count = 0;
            foreach (Collider collider in Collider.All)
            {
                if (!Passes(collider, layerMask, queryTriggerInteraction)) continue;
                float distance = collider.Shape.Sweep(origin, radius, direction, maxDistance);
                if (distance < 0 || distance + radius == 0 || count == results.Length) continue;
                results[count++] = new RaycastHit { collider = collider, distance = distance };
            }
            return count;
        }

        public static int OverlapBoxNonAlloc(
            Vector3 center, Vector3 halfExtents, Collider[] results, Quaternion orientation,
            int mask, QueryTriggerInteraction queryTriggerInteraction)
        {
            var box = new StandIn.Shape { Centre = center, Half = halfExtents, Turn = orientation };
            int count = 0;
            foreach (Collider collider in Collider.All)
            {
                bool found = Passes(collider, mask, queryTriggerInteraction)
                    && box.Overlaps(collider.Shape);
                if (found && count < results.Length) results[count++] = collider;
            }
            return count;
        }

        internal static void Step()
        {
            SyncTransforms();
            Physics2D.SyncTransforms();
            foreach (Rigidbody body in Rigidbody.All) body.Step(Time.fixedDeltaTime);
        }

        static bool Passes(Collider collider, int layers, QueryTriggerInteraction triggers)
        {
            return (layers >> collider.gameObject.layer & 1) != 0
                && !(collider.isTrigger && triggers == QueryTriggerInteraction.Ignore);
        }

        internal struct Sweep
        {
            public Vector3 From, Direction;
            public float Radius, Length;
            public int Layers;
            public QueryTriggerInteraction Triggers;

            public RaycastHit First()
            {
                int count =
                    SphereCastNonAlloc(From, Radius, Direction, AllHits, Length, Layers, Triggers);
                RaycastHit first = default;
                for (int index = 0; index < count; index++)
                {
                    RaycastHit hit = AllHits[index];
                    if (index == 0 || hit.distance < first.distance) first = hit;
                }
                return first;
            }
        }
    }

#if UNITY_2022_2_OR_NEWER
    public struct QueryParameters
    {
        public int layerMask;
        public QueryTriggerInteraction hitTriggers;

        public QueryParameters(
            int layerMask, bool hitMultipleFaces, QueryTriggerInteraction hitTriggers,
            bool hitBackfaces)
        {
            (this.layerMask, this.hitTriggers) = (layerMask, hitTriggers);
        }
    }
#endif

    public struct RaycastCommand
    {
        readonly Physics.Sweep sweep;

#if UNITY_2022_2_OR_NEWER
        public RaycastCommand(
            Vector3 from, Vector3 direction, QueryParameters queryParameters, float distance)
        {
            sweep = new SpherecastCommand(from, 0, direction, queryParameters, distance).Sweep;
        }
#else
        public RaycastCommand(
            Vector3 from, Vector3 direction, float distance, int layerMask, int maxHits = 1)
        {
            sweep = new SpherecastCommand(from, 0, direction, distance, layerMask).Sweep;
        }
#endif

        public static JobHandle ScheduleBatch(
            NativeArray<RaycastCommand> commands, NativeArray<RaycastHit> results,
            int minCommandsPerJob, JobHandle dependsOn = default)
        {
            for (int i = 0; i < commands.Length; i++) results[i] = commands[i].sweep.First();
            Physics.Batches++;
            return JobHandle.Begin();
        }
    }

    public struct SpherecastCommand
    {
        internal readonly Physics.Sweep Sweep;

#if UNITY_2022_2_OR_NEWER
        public SpherecastCommand(
            Vector3 origin, float radius, Vector3 direction, QueryParameters queryParameters,
            float distance)
        {
            Sweep = new Physics.Sweep { From = origin, Radius = radius, Direction = direction };
            (Sweep.Length, Sweep.Layers) = (distance, queryParameters.layerMask);
            Sweep.Triggers = queryParameters.hitTriggers;
        }
#else
        public SpherecastCommand(
            Vector3 origin, float radius, Vector3 direction, float distance, int layerMask)
        {
            Sweep = new Physics.Sweep { From = origin, Radius = radius, Direction = direction };
            (Sweep.Length, Sweep.Layers) = (distance, layerMask);
        }
#endif

        public static JobHandle ScheduleBatch(
            NativeArray<SpherecastCommand> commands, NativeArray<RaycastHit> results,
            int minCommandsPerJob, JobHandle dependsOn = default)
        {
            for (int i = 0; i < commands.Length; i++) results[i] = commands[i].Sweep.First();
            Physics.Batches++;
            return JobHandle.Begin();
        }
    }
}
