using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using System.Text;

namespace Tickbridge
{
    /// <summary>Strings as the core takes them: UTF-8 with a terminating zero.</summary>
    internal sealed unsafe class Texts : IDisposable
    {
        [ThreadStatic] static byte[] scratch;
        readonly List<IntPtr> kept = new List<IntPtr>();

        /// <summary>Valid until the next call. It allocates only to grow.</summary>
        public static byte[] Lend(string text)
        {
            text ??= "";
            int most = Encoding.UTF8.GetMaxByteCount(text.Length) + 1;
            if (scratch == null || scratch.Length < most) scratch = new byte[most];
            scratch[Encoding.UTF8.GetBytes(text, 0, text.Length, scratch, 0)] = 0;
            return scratch;
        }

        public static string Read(byte* text) => Marshal.PtrToStringUTF8((IntPtr)text);

        /// <summary>Valid until this is disposed.</summary>
        public byte* Keep(string text)
        {
            kept.Add(Marshal.StringToCoTaskMemUTF8(text ?? ""));
            return (byte*)kept[kept.Count - 1];
        }

        /// <summary>An array of them, valid until this is disposed.</summary>
        public byte** KeepAll(IReadOnlyList<string> texts)
        {
            if (texts.Count == 0) return null;
            var all = (byte**)Marshal.AllocCoTaskMem(texts.Count * IntPtr.Size);
            kept.Add((IntPtr)all);
            for (int i = 0; i < texts.Count; i++) all[i] = Keep(texts[i]);
            return all;
        }

        public void Dispose()
        {
            foreach (IntPtr text in kept) Marshal.FreeCoTaskMem(text);
            kept.Clear();
        }
    }
}
