using System;
using System.Collections.Generic;
using System.Linq;
using System.Text;

namespace Tickbridge
{
    /// <summary>
    /// What a game tells the bridge about one agent. Once the agent is removed, or the bridge is
    /// disposed, every call does nothing.
    /// </summary>
    public sealed class AgentLink
    {
        /// <summary>
        /// As an offset this is 0, but agents that play their own policy with no hub are spread
        /// over their period.
        /// </summary>
        public const int AnyOffset = -1;

        internal readonly IAgent Agent;
        internal readonly string Name;

        /// <summary>The core's handle; 0 before it joins and after it is removed.</summary>
        internal ulong Handle;

        internal ISensor[] Sensors;
        internal int[] Branches;
        internal int ContinuousCount, ChoiceCount;
        internal bool HasVector, HasBatchedSensor;

        /// <summary>It is to decide, and the core has not been told.</summary>
        internal bool IsDue;

        readonly Bridge bridge;
        int period = 1, offset = AnyOffset, maxSteps, team, group;
        bool paused, removed, needsHub, deterministic;
        LoadedPolicy policy;
        float skill = 1;

        // What the game asked for before the agent joined.
        double earlyReward;
        ulong? earlySeed;

        internal AgentLink(Bridge bridge, IAgent agent, string name)
        {
            this.bridge = bridge;
            Agent = agent;
            Name = name;
        }

        internal int Period => period;
        internal int Offset => offset;
        internal int MaxSteps => maxSteps;
        internal int Group => group;
        internal bool IsRemoved => removed;

        bool IsLive => !removed && bridge.IsOpen;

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

        /// <summary>For an agent that only tests the game: with no hub it does nothing.</summary>
        public bool NeedsHub
        {
            get => needsHub;
            set
            {
                needsHub = value;
                if (Handle != 0) Native.tb_agent_set_needs_hub(bridge.Core, Handle, value ? 1 : 0);
            }
        }

        /// <summary>How well its policy plays: 0 is about random, and 1 its best.</summary>
        public float Skill
        {
            get => skill;
            set
            {
                skill = value;
                if (Handle != 0) Native.tb_agent_set_skill(bridge.Core, Handle, value);
            }
        }

        /// <summary>Gives it a policy that decides when no hub does, or with null none.</summary>
        /// <param name="deterministic">It takes the most likely actions, and samples none.</param>
        public void SetPolicy(LoadedPolicy policy, bool deterministic = false)
        {
            (this.policy, this.deterministic) = (policy, deterministic);
            if (Handle == 0) return;
            // The core reports one that does not fit, when it is needed.
            Native.tb_agent_set_policy(
                bridge.Core, Handle, policy?.Handle ?? IntPtr.Zero, deterministic ? 1 : 0);
        }

        /// <summary>Seeds its sampling, which is otherwise the same in every run.</summary>
        public void SeedPolicy(ulong seed)
        {
            if (Handle != 0) Native.tb_agent_seed_policy(bridge.Core, Handle, seed);
            else earlySeed = seed;
        }

        /// <param name="team">Its side, in self-play.</param>
        /// <param name="group">Those with whom it shares rewards; 0 for none.</param>
        public void SetTeam(int team, int group = 0)
        {
            (this.team, this.group) = (team, group);
            if (Handle != 0) Native.tb_agent_set_team(bridge.Core, Handle, team, group);
        }

        /// <summary>Says where it is, in 2 or 3 values, for exploring and for reports.</summary>
        public unsafe void SetPlace(ReadOnlySpan<float> position)
        {
            if (Handle == 0) return;
            fixed (float* values = position)
            {
                Native.tb_agent_set_place(bridge.Core, Handle, values, position.Length);
            }
        }

        /// <param name="decisionPeriod">In ticks; 0 means only on request.</param>
        /// <param name="decisionOffset">The tick within the period on which it decides.</param>
        /// <param name="maxSteps">Decisions after which an episode is truncated; 0: never.</param>
        public void SetSchedule(
            int decisionPeriod, int decisionOffset = AnyOffset, int maxSteps = 0)
        {
            if (decisionPeriod < 0 || decisionOffset < AnyOffset || maxSteps < 0)
            {
                throw new BridgeException(
                    $"{Name}: its decision period is {decisionPeriod}, its offset {decisionOffset} "
                    + $"and its max steps {maxSteps}. Only the offset may be below 0, as -1.");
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
            else bridge.StandIn?.End(this);
        }

        /// <summary>Marks the episode as cut short. It ends as the tick closes.</summary>
        public void TruncateEpisode()
        {
            if (Handle != 0) Native.tb_truncate_episode(bridge.Core, Handle);
            else bridge.StandIn?.End(this);
        }

        /// <summary>Adds the whole reward to that of every member of its group.</summary>
        public void AddGroupReward(double reward)
        {
            if (IsLive) Native.tb_add_group_reward(bridge.Core, group, reward);
        }

        /// <summary>As <see cref="EndEpisode"/>, for every member of its group.</summary>
        public void EndGroupEpisode()
        {
            if (IsLive) Native.tb_end_group_episode(bridge.Core, group);
            else if (!removed) bridge.StandIn?.EndGroup(group);
        }

        /// <summary>As <see cref="TruncateEpisode"/>, for every member of its group.</summary>
        public void TruncateGroupEpisode()
        {
            if (IsLive) Native.tb_truncate_group_episode(bridge.Core, group);
            else if (!removed) bridge.StandIn?.EndGroup(group);
        }

        /// <summary>Adds a sample to a stat, for this agent's episode.</summary>
        public void ReportStat(string name, double value)
        {
            if (Handle == 0) bridge.ReportLooseStat(name, value);
            else Native.tb_report_agent_stat(bridge.Core, Handle, Texts.Lend(name), value);
        }

        /// <summary>Makes the agent decide in the next exchange, whatever its period.</summary>
        public void RequestDecision()
        {
            if (Handle != 0) Native.tb_request_decision(bridge.Core, Handle);
            else IsDue = true;
        }

        /// <summary>
        /// The hub gets a row that is gone, with the previous observation. The episode terminates,
        /// or is truncated if the agent only goes with its scene.
        /// </summary>
        public void Remove(bool withScene = false)
        {
            removed = true;
            if (Handle == 0) return;
            if (withScene) Native.tb_agent_withdraw(bridge.Core, Handle);
            else Native.tb_agent_remove(bridge.Core, Handle);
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
            var config = new NativeAgentConfig { Name = name, DecisionPeriod = period };
            var settings = new StringBuilder();
            config.Behavior = AddBehavior(spec, texts, name, settings);
            if (config.Behavior < 0 || removed) return;
            Handle = Native.tb_agent_add(bridge.Core, config);
            Native.tb_agent_add_settings(bridge.Core, Handle, Texts.Lend(settings.ToString()));
            SetSchedule(period, offset, maxSteps);
            SendPaused();
            SetTeam(team, group);
            NeedsHub = needsHub;
            AddReward(earlyReward);
            if (IsDue) RequestDecision();
            Skill = skill;
            SetPolicy(policy, deterministic);
            if (earlySeed is ulong seed) SeedPolicy(seed);
        }

        static void Append(
            StringBuilder lines, string prefix, IReadOnlyDictionary<string, string> settings)
        {
            if (settings == null) return;
            foreach (KeyValuePair<string, string> setting in settings)
            {
                lines.Append(OnOneLine(prefix + setting.Key)).Append('\t');
                lines.Append(OnOneLine(setting.Value ?? "")).Append('\n');
            }
        }

        static string OnOneLine(string text) => text.Replace('\t', ' ').Replace('\n', ' ');

        unsafe int AddBehavior(AgentSpec spec, Texts texts, byte* owner, StringBuilder settings)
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
            Append(settings, "", spec.Settings);
            for (int i = 0; i < all.Count; i++)
            {
                sensors[i] = all[i].ToNative(texts.Keep(all[i].Name));
                sensors[i].Labels = texts.KeepAll(all[i].Labels);
                sensors[i].LabelCount = all[i].Labels.Count;
                Append(settings, all[i].Name + ".", all[i].Settings);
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
