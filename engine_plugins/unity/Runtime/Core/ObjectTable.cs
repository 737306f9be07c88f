using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.CompilerServices;

namespace Tickbridge
{
    /// <summary>The objects that the hub can address, with their handles and commands.</summary>
    internal sealed class ObjectTable
    {
        const int FirstSweep = 64;

        readonly Bridge bridge;
        readonly Dictionary<object, Entry> entries = new Dictionary<object, Entry>(new Identity());
        readonly Dictionary<ulong, Entry> byHandle = new Dictionary<ulong, Entry>();
        readonly Dictionary<ulong, Entry> byTag = new Dictionary<ulong, Entry>();
        readonly Entry game = new Entry();
        ulong lastTag;
        int nextSweep = FirstSweep;

        public ObjectTable(Bridge bridge) => this.bridge = bridge;

        /// <summary>A Unity object that was destroyed equals null.</summary>
        public static bool IsDestroyed(object target) => target != null && target.Equals(null);

        /// <summary>Null is the game itself. Returns null if the object was not added.</summary>
        public Entry Find(object target)
        {
            if (target == null) return game;
            return entries.TryGetValue(target, out Entry found) ? found : null;
        }

        public Entry Add(object target)
        {
            if (Find(target) is Entry known) return known;
            if (entries.Count >= nextSweep) RemoveDestroyed();
            var entry = new Entry { Target = target, Tag = ++lastTag };
            entry.Handle = Native.tb_object_add(bridge.Core, entry.Tag);
            return entries[target] = byHandle[entry.Handle] = byTag[entry.Tag] = entry;
        }

        public void Remove(object target)
        {
            if (target == null || !entries.Remove(target, out Entry entry)) return;
            byHandle.Remove(entry.Handle);
            byTag.Remove(entry.Tag);
            Native.tb_object_remove(bridge.Core, entry.Handle);
        }

        public Entry LiveByHandle(ulong handle) => Live(byHandle[handle]);

        public Entry LiveByTag(ulong tag) => tag == 0 ? game : Live(byTag[tag]);

        static Entry Live(Entry entry)
        {
            if (!IsDestroyed(entry.Target)) return entry;
            throw new CommandException(
                Failure.BadHandle, $"handle 0x{entry.Handle:x} is stale: its object was destroyed");
        }

        // Nothing tells of a destruction, so the table looks whenever it has doubled.
        void RemoveDestroyed()
        {
            foreach (object target in entries.Keys.Where(IsDestroyed).ToList()) Remove(target);
            nextSweep = Math.Max(FirstSweep, entries.Count * 2);
        }

        public sealed class Entry
        {
            public readonly Dictionary<string, Delegate> Commands =
                new Dictionary<string, Delegate>();

            public object Target;
            public ulong Handle, Tag;
        }

        sealed class Identity : IEqualityComparer<object>
        {
            bool IEqualityComparer<object>.Equals(object a, object b) => ReferenceEquals(a, b);

            int IEqualityComparer<object>.GetHashCode(object a) => RuntimeHelpers.GetHashCode(a);
        }
    }
}
