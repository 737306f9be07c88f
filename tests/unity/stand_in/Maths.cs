using System;

namespace UnityEngine
{
    public struct Mathf
    {
        public const float Deg2Rad = MathF.PI / 180, Rad2Deg = 1 / Deg2Rad;

        public static float Abs(float f) => Math.Abs(f);
        public static float Sin(float f) => (float)Math.Sin(f);
        public static float Cos(float f) => (float)Math.Cos(f);
        public static float Atan2(float y, float x) => (float)Math.Atan2(y, x);
        public static float Sign(float f) => f >= 0 ? 1 : -1;
        public static float Min(float a, float b) => a < b ? a : b;
        public static float Max(float a, float b) => a > b ? a : b;
        public static float Clamp(float value, float min, float max) => Min(Max(value, min), max);
    }

    public struct Vector2
    {
        public float x, y;

        public Vector2(float x, float y) => (this.x, this.y) = (x, y);

        public float sqrMagnitude => Dot(this, this);
        public Vector2 normalized => ((Vector3)this).normalized;

        public static float Dot(Vector2 lhs, Vector2 rhs) => lhs.x * rhs.x + lhs.y * rhs.y;

        public static Vector2 operator *(Vector2 a, float d) => new Vector2(a.x * d, a.y * d);
        public static implicit operator Vector2(Vector3 v) => new Vector2(v.x, v.y);
        public static implicit operator Vector3(Vector2 v) => new Vector3(v.x, v.y, 0);
    }

    public struct Vector3
    {
        public float x, y, z;

        public Vector3(float x, float y, float z) => (this.x, this.y, this.z) = (x, y, z);

        public static Vector3 zero => default;
        public static Vector3 one => new Vector3(1, 1, 1);
        public static Vector3 right => new Vector3(1, 0, 0);
        public static Vector3 up => new Vector3(0, 1, 0);
        public static Vector3 forward => new Vector3(0, 0, 1);

        public float sqrMagnitude => Dot(this, this);
        public float magnitude => (float)Math.Sqrt(sqrMagnitude);
        public Vector3 normalized => magnitude > 1e-5f ? this * (1 / magnitude) : zero;

        public float this[int index] => index == 0 ? x : index == 1 ? y : z;

        public static float Dot(Vector3 lhs, Vector3 rhs) =>
            lhs.x * rhs.x + lhs.y * rhs.y + lhs.z * rhs.z;

        public static Vector3 Cross(Vector3 lhs, Vector3 rhs) => new Vector3(
            lhs.y * rhs.z - lhs.z * rhs.y,
            lhs.z * rhs.x - lhs.x * rhs.z,
            lhs.x * rhs.y - lhs.y * rhs.x);

        public static Vector3 Scale(Vector3 a, Vector3 b) =>
            new Vector3(a.x * b.x, a.y * b.y, a.z * b.z);

        public static Vector3 operator +(Vector3 a, Vector3 b) =>
            new Vector3(a.x + b.x, a.y + b.y, a.z + b.z);

        public static Vector3 operator -(Vector3 a, Vector3 b) => a + -b;
        public static Vector3 operator -(Vector3 a) => a * -1;
        public static Vector3 operator *(Vector3 a, float d) => Scale(a, new Vector3(d, d, d));
    }

    public struct Quaternion
    {
        public float x, y, z, w;

        public Quaternion(float x, float y, float z, float w)
        {
            (this.x, this.y, this.z, this.w) = (x, y, z, w);
        }

        Quaternion(Vector3 axis, float w) : this(axis.x, axis.y, axis.z, w) { }

        public static Quaternion identity => new Quaternion(0, 0, 0, 1);

        Vector3 Axis => new Vector3(x, y, z);

        public static Quaternion AngleAxis(float angle, Vector3 axis)
        {
            float half = angle * Mathf.Deg2Rad / 2;
            return new Quaternion(axis.normalized * Mathf.Sin(half), Mathf.Cos(half));
        }

        public static Quaternion Euler(float x, float y, float z) =>
            AngleAxis(y, Vector3.up) * AngleAxis(x, Vector3.right) * AngleAxis(z, Vector3.forward);

        public static Quaternion Inverse(Quaternion rotation) =>
            new Quaternion(-rotation.Axis, rotation.w);

        public static Quaternion LookRotation(Vector3 forward)
        {
            float pitch = Mathf.Atan2(-forward.y, new Vector3(forward.x, 0, forward.z).magnitude);
            float yaw = Mathf.Atan2(forward.x, forward.z);
            return Euler(pitch * Mathf.Rad2Deg, yaw * Mathf.Rad2Deg, 0);
        }

        public static Quaternion operator *(Quaternion lhs, Quaternion rhs) => new Quaternion(
            rhs.Axis * lhs.w + lhs.Axis * rhs.w + Vector3.Cross(lhs.Axis, rhs.Axis),
            lhs.w * rhs.w - Vector3.Dot(lhs.Axis, rhs.Axis));

        public static Vector3 operator *(Quaternion rotation, Vector3 point)
        {
            Vector3 twice = Vector3.Cross(rotation.Axis, point) * 2;
            return point + twice * rotation.w + Vector3.Cross(rotation.Axis, twice);
        }
    }

    public struct Bounds
    {
        public Bounds(Vector3 center, Vector3 size)
        {
            this.center = center;
            extents = size * 0.5f;
        }

        public Vector3 center { get; set; }
        public Vector3 extents { get; set; }
    }

    public static class Random
    {
        static System.Random generator = new System.Random();

        public static void InitState(int seed) => generator = new System.Random(seed);

        public static float Range(float minInclusive, float maxInclusive) =>
            minInclusive + (float)generator.NextDouble() * (maxInclusive - minInclusive);
    }
}
