// What an engine gathers for the core to encode. The structs are laid out as in tickbridge.h.
using System;

namespace Tickbridge
{
    public enum RayOrder
    {
        /// <summary>From the middle outward, the right one of each pair first.</summary>
        Alternating,

        /// <summary>Which ML-Agents calls "left to right".</summary>
        RightToLeft,
    }

    public static class RayFan
    {
        /// <summary>Degrees. 90 is ahead: a ray points cos to the right, and sin ahead.</summary>
        public static unsafe void Fill(Span<float> angles, float maxDegrees, RayOrder order)
        {
            fixed (float* first = angles)
            {
                Native.tb_ray_angles(angles.Length, maxDegrees, order, first);
            }
        }
    }

    public readonly struct RayHit
    {
        /// <summary>The group of something that is in no detectable group.</summary>
        public const int Other = -1;

        public readonly int Group;

        /// <summary>Of the ray's length.</summary>
        public readonly float Fraction;

        public RayHit(int group, float fraction)
        {
            Group = group;
            Fraction = fraction;
        }

        public static RayHit Miss => new RayHit(-2, 1);

        public bool IsMiss => Group == Miss.Group;
    }

    public enum GridEncoding
    {
        /// <summary>The group of the object nearest the sensor.</summary>
        OneHot,
        Counting,
    }

    public enum GridAxes
    {
        /// <summary>Row 0 is farthest ahead, and column 0 is on the left.</summary>
        AheadIsUp,

        /// <summary>Row 0 is on the right, and column 0 is at the rear.</summary>
        MLAgents,
    }

    /// <summary>A grid that is centred on its sensor.</summary>
    public struct GridSpec
    {
        public int CellsWide, CellsDeep, Groups;
        public GridEncoding Encoding;
        public GridAxes Axes;
        public float CellWidth, CellDepth;

        public int[] Shape => Axes == GridAxes.MLAgents
            ? new[] { CellsWide, CellsDeep, Groups }
            : new[] { CellsDeep, CellsWide, Groups };
    }

    /// <summary>
    /// An object seen from above, in its grid's frame: a turned rectangle, grown by a radius.
    /// </summary>
    public struct Footprint
    {
        /// <summary>Of its centre.</summary>
        public float Right, Ahead;

        /// <summary>A unit vector along its width; zeros mean (1, 0).</summary>
        public float AxisRight, AxisAhead;

        public float HalfWidth, HalfDepth, Radius;
        public int Group;
    }
}
