// The structs and enums of tickbridge.h, field for field. Counts that the limits keep below 2^31
// are ints here.
#pragma warning disable CS0649 // The core assigns these fields.

namespace Tickbridge
{
    internal enum TaskKind
    {
        BeginEpisode = 1, Observe, ObserveLast, Act, Heuristic,
        Reset, Warning, Error, Quit, Command,
    }

    internal enum ValueKind { Nil, Bool, Int, UInt, Float, Text, Bytes, List, Map, Tensor, Handle }

    internal enum Failure { CommandFailed, WrongArguments, BadHandle, UnknownCommand }

    internal unsafe struct NativeConfig
    {
        public byte* Engine, Channel;
        public uint Connect, BudgetUs, FallbackMs;
    }

    internal unsafe struct NativeEvent
    {
        public byte* Kind, Text, Source;
        public fixed float Position[3];
        public int Dimensions, InCallback;
    }

    internal unsafe struct NativeSensorSpec
    {
        public byte* Name;
        public SensorKind Kind;
        public SensorDtype Dtype;
        public int Rank;
        public fixed int Shape[3];
        public int Stack, LabelCount;
        public byte** Labels;
    }

    internal unsafe struct NativeBehaviorSpec
    {
        public byte* Name;
        public NativeSensorSpec* Sensors;
        public int* Branches;
        public int SensorCount, BranchCount, ContinuousCount, ActionNameCount;
        public void* ActionNames;
        public byte* Model;
    }

    internal unsafe struct NativeAgentConfig
    {
        public byte* Name;
        public ulong Tag;
        public int Behavior, DecisionPeriod, DecisionOffset, MaxSteps;
    }

    internal unsafe struct NativeTask
    {
        public TaskKind Kind;
        public int Behavior, Count, HasSeed;
        public ulong Seed;
        public ulong* Agents, Tags;
        public float* Continuous;
        public int* Discrete;
        public byte* Text;
        public ulong CommandTag, ObjectTag;
    }

    internal unsafe struct NativeWriter
    {
        public void* Data;
        public SensorDtype Dtype;
        public uint Size;
        public fixed int Shape[3];
        public uint Count, Strays, Dropped, NonFinite, Sensor, Row;
        public ulong OpenedNs;
    }

    internal unsafe struct NativeImage
    {
        public byte* Pixels;
        public int Width, Height, Channels, RowBytes, BottomUp;
    }

    internal unsafe struct NativeValue
    {
        public ValueKind Type;
        public int Size;
        public long Integer;
        public double Real;
        public byte* Bytes;
    }

    internal unsafe struct NativeReader
    {
        public byte* At, End;
    }

    internal unsafe struct NativeTensor
    {
        public int Element, Rank;
        public fixed int Shape[8];
        public int Count, Stored;
        public NativeReader Data;
    }

    internal unsafe struct NativeCommandSpec
    {
        public byte* Name, Help;
        public ulong Tag;
        public int LeastArguments, MostArguments;
    }
}
