using System;
using System.Collections.Generic;
using System.Diagnostics;

namespace Tickbridge
{
    /// <summary>Keeps a bridge's agents, and carries out the core's tasks for them.</summary>
    internal sealed unsafe class AgentTasks
    {
        readonly Bridge bridge;
        readonly ObservationWriter writer = new ObservationWriter();
        readonly Queue<AgentLink> joining = new Queue<AgentLink>();
        AgentLink[] bySlot = new AgentLink[64];
        float[] ownContinuous = Array.Empty<float>();
        int[] ownDiscrete = Array.Empty<int>();
        bool warnedOfMissingVector;

        public AgentTasks(Bridge bridge) => this.bridge = bridge;

        /// <summary>The agent whose callback is running, if any.</summary>
        public AgentLink Running { get; private set; }

        public AgentLink Add(IAgent agent, string name)
        {
            var link = new AgentLink(bridge, agent, name);
            joining.Enqueue(link);
            return link;
        }

        /// <summary>Runs between tasks, so that a game can finish setting an agent up.</summary>
        public void JoinNew()
        {
            while (joining.Count > 0)
            {
                AgentLink link = joining.Dequeue();
                try
                {
                    link.Join();
                }
                catch (EntryPointNotFoundException error) when (error.Message.Contains("tb_"))
                {
                    bridge.ReportException(link.Name, MissingLibrary.Explain(error));
                }
                catch (Exception error)
                {
                    bridge.ReportException(link.Name, error);
                }
                if (link.Handle == 0) continue;
                int slot = (int)(uint)link.Handle;
                if (slot >= bySlot.Length) Array.Resize(ref bySlot, slot * 2);
                bySlot[slot] = link;
            }
        }

        public void Forget(AgentLink link)
        {
            bySlot[(uint)link.Handle] = null;
            link.Handle = 0;
        }

        public void ForgetAll()
        {
            joining.Clear();
            foreach (AgentLink link in bySlot)
            {
                if (link != null) Forget(link);
            }
        }

        public void SendPaused()
        {
            foreach (AgentLink link in bySlot) link?.SendPaused();
        }

        /// <summary>An exception in one agent is reported, and the others go on.</summary>
        public void CarryOut(in NativeTask task)
        {
            if (task.Kind == TaskKind.Observe || task.Kind == TaskKind.ObserveLast) Prepare(task);
            for (int row = 0; row < task.Count; row++)
            {
                if (task.Agents[row] == 0) continue;
                AgentLink link = Running = bySlot[(uint)task.Agents[row]];
                try
                {
                    CarryOut(task, link, row);
                }
                catch (Exception error)
                {
                    writer.State = default;
                    bridge.ReportException(link.Name, error);
                }
            }
            Running = null;
        }

        void CarryOut(in NativeTask task, AgentLink link, int row)
        {
            switch (task.Kind)
            {
                case TaskKind.BeginEpisode:
                    link.Agent.OnEpisodeBegin();
                    break;
                case TaskKind.Observe:
                    Observe(link, row);
                    if (link.ChoiceCount == 0 || link.Handle == 0) break;
                    byte* mask = Native.tb_mask(bridge.Core, row);
                    var allowed = new Span<byte>(mask, link.ChoiceCount);
                    link.Agent.WriteDiscreteActionMask(new ActionMask(allowed, link.Branches));
                    break;
                case TaskKind.ObserveLast:
                    Observe(link, row);
                    break;
                case TaskKind.Act:
                    int floats = link.ContinuousCount, ints = link.Branches.Length;
                    link.Agent.OnActionReceived(new ActionBuffers(
                        new Span<float>(task.Continuous + (long)row * floats, floats),
                        new Span<int>(task.Discrete + (long)row * ints, ints)));
                    break;
                case TaskKind.Heuristic:
                    UseHeuristic(link, row);
                    break;
            }
        }

        void Prepare(in NativeTask task)
        {
            bool profiling = Native.tb_is_profiling(bridge.Core) != 0;
            for (int row = 0; row < task.Count; row++)
            {
                if (task.Agents[row] == 0) continue;
                AgentLink link = bySlot[(uint)task.Agents[row]];
                if (link.HasBatchedSensor) Prepare(link, profiling);
            }
        }

        void Prepare(AgentLink link, bool profiling)
        {
            try
            {
                for (int index = 0; index < link.Sensors.Length && link.Handle != 0; index++)
                {
                    if (!(link.Sensors[index] is IBatchedSensor sensor)) continue;
                    long start = profiling ? Stopwatch.GetTimestamp() : 0;
                    sensor.Prepare();
                    if (!profiling) continue;
                    double spent = (Stopwatch.GetTimestamp() - start) * 1e9 / Stopwatch.Frequency;
                    int column = index + (link.HasVector ? 1 : 0);
                    Native.tb_add_sensor_time(bridge.Core, column, (ulong)spent);
                }
            }
            catch (Exception error)
            {
                bridge.ReportException(link.Name, error);
            }
        }

        void Observe(AgentLink link, int row)
        {
            IntPtr core = bridge.Core;
            int column = 0;
            if (link.HasVector)
            {
                Native.tb_writer_open(core, row, column++, ref writer.State);
                link.Agent.CollectObservations(writer);
                Native.tb_writer_close(core, ref writer.State);
            }
            else
            {
                CollectWithoutVector(link);
            }
            foreach (ISensor sensor in link.Sensors)
            {
                if (link.Handle == 0) return;
                Native.tb_writer_open(core, row, column++, ref writer.State);
                sensor.Write(writer);
                Native.tb_writer_close(core, ref writer.State);
            }
        }

        // Games fill their buffer sensors here, so it is called all the same.
        void CollectWithoutVector(AgentLink link)
        {
            writer.State = default;
            link.Agent.CollectObservations(writer);
            if (writer.State.Count == 0 || warnedOfMissingVector) return;
            warnedOfMissingVector = true;
            bridge.ReportWarning(
                $"{link.Name}: CollectObservations wrote {writer.State.Count} values, but the "
                + "vector size is 0. They are dropped; make the size and the writes agree.");
        }

        void UseHeuristic(AgentLink link, int row)
        {
            var actions = new ActionBuffers(
                Zeros(ref ownContinuous, link.ContinuousCount),
                Zeros(ref ownDiscrete, link.Branches.Length));
            link.Agent.Heuristic(actions);
            if (link.Handle == 0) return;
            fixed (float* continuous = ownContinuous)
            fixed (int* discrete = ownDiscrete)
            {
                Native.tb_report_actions(bridge.Core, row, continuous, discrete);
            }
            link.Agent.OnActionReceived(actions);
        }

        static Span<T> Zeros<T>(ref T[] room, int count)
        {
            if (room.Length < count) room = new T[count];
            Array.Clear(room, 0, count);
            return new Span<T>(room, 0, count);
        }
    }
}
