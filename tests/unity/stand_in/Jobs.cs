using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;

namespace Unity.Jobs
{
    public struct JobHandle
    {
        internal static bool IsRunning;

        public void Complete() => IsRunning = false;

        internal static JobHandle Begin()
        {
            IsRunning = true;
            return default;
        }
    }
}

namespace Unity.Collections
{
    public enum Allocator { TempJob = 3 }

    /// <summary>Its arrays are reused, so that the package's allocations alone show.</summary>
    public struct NativeArray<T> : IDisposable where T : struct
    {
        internal static int Undisposed;

        static readonly Stack<T[]> Spare = new Stack<T[]>();

        internal T[] Items;

        public NativeArray(int length, Allocator allocator)
        {
            if (!Spare.TryPop(out Items) || Items.Length < length) Items = new T[length];
            Array.Clear(Items, 0, length);
            Length = length;
            Undisposed++;
        }

        public int Length { get; internal set; }

        public T this[int index]
        {
            get => Checked[index];
            set => Checked[index] = value;
        }

        Span<T> Checked => Jobs.JobHandle.IsRunning
            ? throw new InvalidOperationException("A job has not been completed.")
            : new Span<T>(Items, 0, Length);

        public void Dispose()
        {
            Checked.Clear();
            Spare.Push(Items);
            Items = null;
            Undisposed--;
        }
    }
}

namespace Unity.Collections.LowLevel.Unsafe
{
    public static class NativeArrayUnsafeUtility
    {
        /// <summary>Here only for a texture's bytes, which are pinned.</summary>
        public static unsafe void* GetUnsafeReadOnlyPtr<T>(this NativeArray<T> nativeArray)
            where T : struct
        {
            return (void*)Marshal.UnsafeAddrOfPinnedArrayElement(nativeArray.Items, 0);
        }
    }
}
