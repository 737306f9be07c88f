using System;
using System.Collections.Generic;
using System.Linq;

namespace Tickbridge
{
    /// <summary>
    /// What a game tells the bridge about one agent. Once the agent is removed, or the bridge is
    /// disposed, every call does nothing.
    /// </summary>
    public sealed class AgentLink
    {
        internal readonly IAgent Agent;
        internal readonly string Name;

        /// <summary>The core's handle; 0 before it joins and after it is removed.</summary>
        internal ulong Handle;

        internal ISensor[] Sensors;
        internal int[] Branches;
        internal int ContinuousCount, ChoiceCount;
        internal bool HasVector, HasBatchedSensor;

        readonly Bridge bridge;
        int period = 1, offset, maxSteps;
        bool paused, removed;

        // What the game asked for before the agent joined.
        double earlyReward;
        bool earlyRequest;

        internal AgentLink(Bridge bridge, IAgent agent, string name)
        {
            this.bridge = bridge;
            Agent = agent;
            Name = name;
        }

        /// <summary>A paused agent makes no decisions, and keeps its episode.</summary>
        public bool Paused
        {
            get => paused;
            set
            {
                paused = value;
                SendPaused();
            }
        }

        /// <param name="decisionPeriod">In ticks; 0 means only on request.</param>
        /// <param name="decisionOffset">The tick within the period on which it decides.</param>
        /// <param name="maxSteps">Decisions after which an episode is truncated; 0: never.</param>
        public void SetSchedule(int decisionPeriod, int decisionOffset = 0, int maxSteps = 0)
        {
            if (decisionPeriod < 0 || decisionOffset < 0 || maxSteps < 0)
            {
                throw new BridgeException(
                    $"{Name}: its decision period is {decisionPeriod}, its offset {decisionOffset} "
                    + $"and its max steps {maxSteps}. None may be below 0.");
            }
            (period, offset, this.maxSteps) = (decisionPeriod, decisionOffset, maxSteps);
            if (Handle == 0) return;
            Native.tb_agent_set_schedule(bridge.Core, Handle, period, offset, maxSteps);
        }

        /// <summary>Adds to what the agent has earned since its last decision.</summary>
        public void AddReward(double reward)
        {
            if (Handle != 0) Native.tb_add_reward(bridge.Core, Handle, reward);
            else earlyReward += reward;
        }

        /// <summary>Marks the episode as won or lost. It ends as the tick closes.</summary>
        public void EndEpisode()
        {
            if (Handle != 0) Native.tb_end_episode(bridge.Core, Handle);
        }

        /// <summary>Marks the episode as cut short. It ends as the tick closes.</summary>
        public void TruncateEpisode()
        {
            if (Handle != 0) Native.tb_truncate_episode(bridge.Core, Handle);
        }

        /// <summary>Makes the agent decide in the next exchange, whatever its period.</summary>
        public void RequestDecision()
        {
            if (Handle != 0) Native.tb_request_decision(bridge.Core, Handle);
            else earlyRequest = true;
        }

        /// <summary>The hub gets a row that is gone, with the previous observation.</summary>
        public void Remove()
        {
            removed = true;
            if (Handle == 0) return;
            Native.tb_agent_remove(bridge.Core, Handle);
            bridge.Agents.Forget(this);
        }

        internal void SendPaused()
        {
            if (Handle == 0) return;
            Native.tb_agent_set_paused(bridge.Core, Handle, paused || bridge.Paused ? 1 : 0);
        }

        /// <summary>Leaves the handle 0 if it fails; the core has then reported why.</summary>
        internal unsafe void Join()
        {
            if (removed) return;
            AgentSpec spec = Agent.Describe();
            using var texts = new Texts();
            byte* name = texts.Keep(Name);
            var config = new NativeAgentConfig { Name = name };
            config.Behavior = AddBehavior(spec, texts, name);
            if (config.Behavior < 0 || removed) return;
            Handle = Native.tb_agent_add(bridge.Core, config);
            SetSchedule(period, offset, maxSteps);
            SendPaused();
            AddReward(earlyReward);
            if (earlyRequest) RequestDecision();
        }

        unsafe int AddBehavior(AgentSpec spec, Texts texts, byte* owner)
        {
            Sensors = spec.Sensors.ToArray();
            Branches = spec.DiscreteBranches.ToArray();
            ContinuousCount = spec.ContinuousActions;
            if (ContinuousCount < 0 || Branches.Any(choices => choices < 1))
            {
                throw new BridgeException(
                    $"It has {ContinuousCount} continuous actions and the discrete branches "
                    + $"[{string.Join(", ", Branches)}]. Give 0 or more, "
                    + "and each branch a choice.");
            }
            HasVector = spec.VectorSize != 0;
            HasBatchedSensor = Sensors.Any(sensor => sensor is IBatchedSensor);
            List<SensorSpec> all = Sensors.Select(sensor => sensor.Spec).ToList();
            if (HasVector)
            {
                int[] shape = { spec.VectorSize };
                all.Insert(0, new SensorSpec("vector", shape, spec.VectorStack));
            }
            var sensors = new NativeSensorSpec[all.Count];
            for (int i = 0; i < all.Count; i++)
            {
                sensors[i] = all[i].ToNative(texts.Keep(all[i].Name));
            }
            fixed (NativeSensorSpec* firstSensor = sensors)
            fixed (int* firstBranch = Branches)
            {
                var behavior = new NativeBehaviorSpec
                {
                    Name = texts.Keep(spec.Behavior),
                    Sensors = firstSensor,
                    SensorCount = sensors.Length,
                    Branches = firstBranch,
                    BranchCount = Branches.Length,
                    ContinuousCount = ContinuousCount,
                };
                int index = Native.tb_behavior_add(bridge.Core, behavior, owner);
                if (index >= 0) ChoiceCount = Branches.Sum();
                return index;
            }
        }
    }
}
