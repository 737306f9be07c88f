using System;
using System.Collections;
using System.Collections.Generic;
using System.Linq;
using System.Text;

namespace Tickbridge
{
    /// <summary>Turns the values in messages into C# ones, and back.</summary>
    internal sealed unsafe class Values
    {
        const int MaxNesting = 32;

        readonly ObjectTable objects;
        readonly Dictionary<Type, Vector> vectors = new Dictionary<Type, Vector>();

        public Values(ObjectTable objects) => this.objects = objects;

        /// <summary>An engine's own types, which travel as handles without being added.</summary>
        public Type HandleType { get; set; }

        /// <summary>An engine's type that travels as a list of <c>size</c> numbers.</summary>
        public void AddVector<T>(int size, Func<float[], T> make, Func<T, float[]> split)
        {
            vectors[typeof(T)] = new Vector
            {
                Size = size,
                Make = parts => make(parts),
                Split = whole => split((T)whole),
            };
        }

        public object Read(ref NativeReader reader, Type type, string name)
        {
            Native.tb_read(ref reader, out NativeValue value);
            Type plain = Nullable.GetUnderlyingType(type) ?? type;
            if (value.Type == ValueKind.Nil && (plain != type || !type.IsValueType)) return null;
            bool isVector = vectors.TryGetValue(plain, out Vector vector);
            object read = ReadRest(ref reader, value, isVector ? typeof(float[]) : plain, name);
            if (isVector && read is float[] parts && parts.Length == vector.Size)
            {
                return vector.Make(parts);
            }
            if (read != null && plain.IsInstanceOfType(read)) return read;
            return ConvertLosslessly(read, plain) ?? throw new CommandArgumentException(
                $"'{name}' must be of type {plain.Name}, and {Describe(read)} is not");
        }

        public void Pack(IntPtr buffer, object value, int depth = 0)
        {
            if (depth > MaxNesting) throw new BridgeException("its result is nested over 32 deep");
            if (value == null || ObjectTable.IsDestroyed(value)) Native.tb_pack_nil(buffer);
            else if (objects.Find(value) != null || HandleType?.IsInstanceOfType(value) == true)
            {
                Native.tb_pack_handle(buffer, objects.Add(value).Handle);
            }
            else if (!PackScalar(buffer, value)) PackCollection(buffer, value, depth + 1);
        }

        object ReadRest(ref NativeReader reader, in NativeValue value, Type type, string name)
        {
            switch (value.Type)
            {
                case ValueKind.Bool: return value.Integer != 0;
                case ValueKind.Int: return value.Integer;
                case ValueKind.UInt: return (ulong)value.Integer;
                case ValueKind.Float: return value.Real;
                case ValueKind.Text: return Encoding.UTF8.GetString(value.Bytes, value.Size);
                case ValueKind.Bytes: return new Span<byte>(value.Bytes, value.Size).ToArray();
                case ValueKind.Tensor: return Tensors.Read(value, type.GetElementType(), name);
                case ValueKind.Handle: return objects.LiveByHandle((ulong)value.Integer).Target;
                case ValueKind.List: return ReadList(ref reader, value.Size, type, name);
                case ValueKind.Map: return ReadMap(ref reader, value.Size, type, name);
                default: return null;
            }
        }

        object ReadList(ref NativeReader reader, int count, Type type, string name)
        {
            Type item = type.GetElementType() ?? typeof(object);
            Array items = Array.CreateInstance(item, count);
            for (int index = 0; index < count; index++)
            {
                items.SetValue(Read(ref reader, item, name), index);
            }
            return type.IsArray ? items : (object)new List<object>((object[])items);
        }

        object ReadMap(ref NativeReader reader, int count, Type type, string name)
        {
            bool byText = type.IsAssignableFrom(typeof(Dictionary<string, object>))
                && !type.IsAssignableFrom(typeof(Dictionary<object, object>));
            IDictionary map = byText
                ? new Dictionary<string, object>()
                : (IDictionary)new Dictionary<object, object>();
            for (int index = 0; index < count; index++)
            {
                object key = Read(ref reader, byText ? typeof(string) : typeof(object), name)
                    ?? throw new CommandArgumentException($"'{name}' has None for a key");
                map[key] = Read(ref reader, typeof(object), name);
            }
            return map;
        }

        static object ConvertLosslessly(object value, Type type)
        {
            bool whole = value is long || value is ulong;
            if (type.IsEnum)
            {
                return value is string name && Enum.IsDefined(type, name)
                    ? Enum.Parse(type, name)
                    : null;
            }
            if (type == typeof(double) && whole) return Convert.ToDouble(value);
            if (type == typeof(float) && (whole || value is double))
            {
                double real = Convert.ToDouble(value);
                bool overflows = float.IsInfinity((float)real) && !double.IsInfinity(real);
                return overflows ? null : (object)(float)real;
            }
            if (!whole || !IsInteger(type)) return null;
            try
            {
                return Convert.ChangeType(value, type);
            }
            catch (OverflowException)
            {
                return null;
            }
        }

        static bool IsInteger(Type type)
        {
            TypeCode code = Type.GetTypeCode(type);
            return code >= TypeCode.SByte && code <= TypeCode.UInt64;
        }

        static string Describe(object value)
        {
            return value == null ? "None"
                : value.GetType().IsPrimitive ? FormattableString.Invariant($"{value}")
                : value is Array array ? $"a {value.GetType().Name} of {array.Length}"
                : $"a {value.GetType().Name}";
        }

        static bool PackScalar(IntPtr buffer, object value)
        {
            if (value is string || value is Enum)
            {
                byte[] text = Encoding.UTF8.GetBytes(value.ToString());
                Native.tb_pack_text(buffer, text, text.Length);
            }
            else if (value.GetType() == typeof(byte[]))
            {
                Native.tb_pack_bytes(buffer, (byte[])value, ((byte[])value).Length);
            }
            else if (value is bool truth) Native.tb_pack_bool(buffer, truth ? 1 : 0);
            else if (value is ulong large) Native.tb_pack_uint(buffer, large);
            else if (value is float single) Native.tb_pack_float(buffer, single);
            else if (value is double real) Native.tb_pack_float(buffer, real);
            else if (IsInteger(value.GetType())) Native.tb_pack_int(buffer, Convert.ToInt64(value));
            else return false;
            return true;
        }

        void PackCollection(IntPtr buffer, object value, int depth)
        {
            if (value is Array array && Tensors.CanHold(array.GetType().GetElementType()))
            {
                Tensors.Pack(buffer, array);
                return;
            }
            if (value is IDictionary map)
            {
                Native.tb_pack_map(buffer, map.Count);
                foreach (DictionaryEntry entry in map)
                {
                    Pack(buffer, entry.Key, depth);
                    Pack(buffer, entry.Value, depth);
                }
                return;
            }
            if (vectors.TryGetValue(value.GetType(), out var vector)) value = vector.Split(value);
            if (!(value is IEnumerable sequence))
            {
                throw new BridgeException(
                    $"a {value.GetType().Name} cannot be sent. Return plain values, arrays, lists "
                    + "or dictionaries, or pass the object to AddObject first.");
            }
            List<object> items = sequence.Cast<object>().ToList();
            Native.tb_pack_list(buffer, items.Count);
            foreach (object item in items) Pack(buffer, item, depth);
        }

        sealed class Vector
        {
            public int Size;
            public Func<float[], object> Make;
            public Func<object, float[]> Split;
        }
    }
}
