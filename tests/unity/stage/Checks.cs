using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Runtime.InteropServices;
using Tickbridge;

/// <summary>What the tests ask of the core assembly directly.</summary>
static class Checks
{
    const BindingFlags Fields = BindingFlags.Public | BindingFlags.Instance;

    static readonly Assembly Core = typeof(Bridge).Assembly;

    public static Dictionary<string, string> Comparisons()
    {
        string Compare(Action<ObservationWriter> write, SensorDtype dtype, params float[] expected)
        {
            return SensorTest.CompareObservation(new Scripted(write, dtype), expected);
        }

        const SensorDtype Floats = SensorDtype.Float32, Bytes = SensorDtype.UInt8;
        var ones = new Scripted(writer => writer.AddList(new[] { 1f, 1 }), Floats);
        return new Dictionary<string, string>
        {
            ["same"] = Compare(writer => writer.AddOneHotObservation(1, 2), Floats, 0, 1),
            ["differs"] = Compare(writer => writer.AddOneHotObservation(1, 2), Floats, 0, 0.5f),
            ["gap"] = Compare(writer => writer[0, 1, 0] = 1, Floats, 0, 1),
            ["nan"] = Compare(writer => writer[0] = float.NaN, Floats, 0, 1),
            ["surplus"] = Compare(writer => writer.AddOneHotObservation(1, 3), Floats, 0, 1),
            ["size"] = Compare(writer => { }, Floats, 0),
            ["bytes"] = Compare(writer => writer.AddBytes(new byte[] { 0, 255 }), Bytes, 0, 1),
            ["byte gap"] = Compare(writer => writer[0] = 0, Bytes, 0, 0),
            ["cube"] = SensorTest.CompareObservation(ones, new float[,,] { { { 1 }, { 1 } } }),
            ["cube's shape"] = SensorTest.CompareObservation(ones, new float[,,] { { { 1, 1 } } }),
        };
    }

    /// <summary>Each struct's size, and then the offset of each of its fields.</summary>
    public static Dictionary<string, List<int>> Layouts()
    {
        int OffsetOf(FieldInfo field) => (int)Marshal.OffsetOf(field.DeclaringType, field.Name);

        return Core.GetTypes()
            .Where(type => type.IsValueType && !type.IsEnum && !type.IsNested && !type.IsByRefLike)
            .ToDictionary(type => type.Name, type => type.GetFields(Fields).Select(OffsetOf)
                .Prepend(Marshal.SizeOf(type)).ToList());
    }

    sealed class Scripted : ISensor
    {
        readonly Action<ObservationWriter> write;

        public Scripted(Action<ObservationWriter> write, SensorDtype dtype)
        {
            this.write = write;
            Spec = new SensorSpec("eye", new[] { 1, 2, 1 }, dtype: dtype);
        }

        public SensorSpec Spec { get; }

        public void Write(ObservationWriter writer) => write(writer);
    }
}
