using System;
using System.Linq;
using System.Runtime.InteropServices;
using System.Text;

namespace Tickbridge
{
    /// <summary>Tensors in commands are C# arrays of any rank, such as <c>float[,]</c>.</summary>
    internal static unsafe class Tensors
    {
        // In the order of tb_element.
        static readonly Type[] Elements =
        {
            typeof(bool), typeof(sbyte), typeof(byte), typeof(short), typeof(ushort), typeof(int),
            typeof(uint), typeof(long), typeof(ulong), typeof(float), typeof(double),
            typeof(string),
        };

        public static bool CanHold(Type element) => Elements.Contains(element);

        /// <summary>A tensor of rank 0 becomes an array of one element.</summary>
        /// <param name="element">Null keeps the tensor's own.</param>
        public static Array Read(in NativeValue value, Type element, string name)
        {
            Check(Native.tb_tensor_open(value, out NativeTensor tensor), name);
            element ??= Elements[tensor.Element];
            int[] shape = tensor.Rank == 0
                ? new[] { 1 }
                : new ReadOnlySpan<int>(tensor.Shape, tensor.Rank).ToArray();
            Array array = Array.CreateInstance(element, shape);
            if (element == typeof(string) && Elements[tensor.Element] == element)
            {
                ReadStrings(tensor, array, shape);
                return array;
            }
            if (!CanHold(element) || element == typeof(string))
            {
                throw new CommandArgumentException($"'{name}' cannot be made from this tensor");
            }
            // Through bytes, since not every runtime pins an array of bools.
            var bytes = new byte[Buffer.ByteLength(array)];
            fixed (byte* first = bytes)
            {
                int wanted = Array.IndexOf(Elements, element);
                Check(Native.tb_tensor_copy(tensor, wanted, (IntPtr)first), name);
            }
            Buffer.BlockCopy(bytes, 0, array, 0, bytes.Length);
            return array;
        }

        public static void Pack(IntPtr buffer, Array array)
        {
            using var texts = new Texts();
            Array elements = array.GetType().GetElementType() == typeof(string)
                ? array.Cast<string>().Select(text => (IntPtr)texts.Keep(text)).ToArray()
                : (Array)ToBytes(array);
            int element = Array.IndexOf(Elements, array.GetType().GetElementType());
            int[] shape = Enumerable.Range(0, array.Rank).Select(array.GetLength).ToArray();
            GCHandle pin = GCHandle.Alloc(elements, GCHandleType.Pinned);
            byte* problem = Native.tb_pack_tensor(
                buffer, element, shape, shape.Length, pin.AddrOfPinnedObject(), array.Length);
            pin.Free();
            if (problem != null) throw new BridgeException($"its result: {Texts.Read(problem)}");
        }

        static byte[] ToBytes(Array array)
        {
            var bytes = new byte[Buffer.ByteLength(array)];
            Buffer.BlockCopy(array, 0, bytes, 0, bytes.Length);
            return bytes;
        }

        static void ReadStrings(NativeTensor tensor, Array array, int[] shape)
        {
            var position = new int[shape.Length];
            string text = "";
            for (int index = 0; index < tensor.Count; index++)
            {
                if (index < tensor.Stored && Native.tb_read(ref tensor.Data, out var item) != 0)
                {
                    text = Encoding.UTF8.GetString(item.Bytes, item.Size);
                }
                for (int axis = shape.Length - 1, rest = index; axis >= 0; axis--)
                {
                    rest = Math.DivRem(rest, shape[axis], out position[axis]);
                }
                array.SetValue(text, position);
            }
        }

        static void Check(byte* problem, string name)
        {
            if (problem == null) return;
            throw new CommandArgumentException($"'{name}': {Texts.Read(problem)}");
        }
    }
}
