using System;
using System.Linq;
using System.Reflection;

namespace Tickbridge
{
    /// <summary>
    /// The functions that the hub may call between ticks, and the objects that it may address.
    /// Arguments are converted to the parameters' types, and refused if that would lose anything.
    /// With <c>on</c>, a command belongs to that object, which the hub names by its handle.
    /// </summary>
    public sealed unsafe class Commands
    {
        readonly Bridge bridge;

        internal Commands(Bridge bridge)
        {
            this.bridge = bridge;
            Objects = new ObjectTable(bridge);
            Values = new Values(Objects);
        }

        internal ObjectTable Objects { get; }
        internal Values Values { get; }

        // C# 9 gives a lambda no type of its own, hence an overload for each number of parameters.
        public void Add(string name, Action run, object on = null) => AddDelegate(name, run, on);

        public void Add<A>(string name, Action<A> run, object on = null) =>
            AddDelegate(name, run, on);

        public void Add<A, B>(string name, Action<A, B> run, object on = null) =>
            AddDelegate(name, run, on);

        public void Add<A, B, C>(string name, Action<A, B, C> run, object on = null) =>
            AddDelegate(name, run, on);

        public void Add<R>(string name, Func<R> run, object on = null) =>
            AddDelegate(name, run, on);

        public void Add<A, R>(string name, Func<A, R> run, object on = null) =>
            AddDelegate(name, run, on);

        public void Add<A, B, R>(string name, Func<A, B, R> run, object on = null) =>
            AddDelegate(name, run, on);

        public void Add<A, B, C, R>(string name, Func<A, B, C, R> run, object on = null) =>
            AddDelegate(name, run, on);

        /// <summary>Any delegate. It replaces a command of the same name and owner.</summary>
        public void AddDelegate(string name, Delegate run, object on = null)
        {
            if (!bridge.IsOpen) return;
            if (run == null) throw new ArgumentNullException(nameof(run));
            ParameterInfo[] parameters = ParametersOf(run);
            ObjectTable.Entry owner = Objects.Add(on);
            using var texts = new Texts();
            var spec = new NativeCommandSpec
            {
                Name = texts.Keep(name),
                Help = texts.Keep(string.Join(", ", parameters.Select(each => each.Name))),
                LeastArguments = parameters.Count(each => !each.HasDefaultValue),
                MostArguments = parameters.Length,
            };
            if (Native.tb_command_add(bridge.Core, owner.Handle, spec) == 0) return;
            owner.Commands[name] = run;
        }

        public void Remove(string name, object on = null)
        {
            if (bridge.IsOpen && Objects.Find(on) is ObjectTable.Entry owner) Remove(owner, name);
        }

        /// <summary>Lets commands return the object, as a handle, and be given it back.</summary>
        public T AddObject<T>(T target) where T : class
        {
            if (bridge.IsOpen) Objects.Add(target);
            return target;
        }

        /// <summary>Makes its handle stale for good, and removes its commands.</summary>
        public void RemoveObject(object target)
        {
            if (bridge.IsOpen) Objects.Remove(target);
        }

        internal void CarryOut(in NativeTask task)
        {
            try
            {
                Delegate run = FindLive(Objects.LiveByTag(task.ObjectTag), Texts.Read(task.Text));
                object result = run.DynamicInvoke(ReadArguments(ParametersOf(run)));
                Values.Pack(Native.tb_command_result(bridge.Core), result);
            }
            catch (Exception error)
            {
                Fail(error is TargetInvocationException ? error.InnerException : error);
            }
        }

        // An extension method's delegate already holds its first argument.
        static ParameterInfo[] ParametersOf(Delegate run)
        {
            bool holdsFirst = run.Method.IsStatic && run.Target != null;
            return run.Method.GetParameters().Skip(holdsFirst ? 1 : 0).ToArray();
        }

        Delegate FindLive(ObjectTable.Entry owner, string name)
        {
            Delegate run = owner.Commands[name];
            if (!ObjectTable.IsDestroyed(run.Target)) return run;
            Remove(owner, name);
            throw new CommandException(
                Failure.UnknownCommand, $"'{name}' is gone: its method's object was destroyed");
        }

        void Remove(ObjectTable.Entry owner, string name)
        {
            owner.Commands.Remove(name);
            Native.tb_command_remove(bridge.Core, owner.Handle, Texts.Lend(name));
        }

        object[] ReadArguments(ParameterInfo[] parameters)
        {
            int count = Native.tb_command_arguments(bridge.Core, out NativeReader reader);
            var arguments = new object[parameters.Length];
            for (int index = 0; index < parameters.Length; index++)
            {
                ParameterInfo parameter = parameters[index];
                arguments[index] = index < count
                    ? Values.Read(ref reader, parameter.ParameterType, parameter.Name)
                    : parameter.DefaultValue;
            }
            return arguments;
        }

        void Fail(Exception error)
        {
            Failure failure = error is CommandArgumentException ? Failure.WrongArguments
                : error is CommandException known ? known.Failure
                : Failure.CommandFailed;
            string text = error is BridgeException ? error.Message : error.ToString();
            Native.tb_command_fail(bridge.Core, failure, Texts.Lend(text));
        }
    }
}
