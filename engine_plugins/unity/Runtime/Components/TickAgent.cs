using System;
using System.Collections.Generic;
using UnityEngine;
using UnityEngine.Serialization;

namespace Tickbridge
{
    /// <summary>
    /// One thing in the game that observes and acts. Its further sensors are the
    /// <see cref="TickSensor"/> components on and below it. The behavior, the sensors and the
    /// actions are read once, in the first tick after it is enabled.
    /// </summary>
    [AddComponentMenu("tickbridge/Tick Agent")]
    public class TickAgent : MonoBehaviour, IAgent
    {
        [Tooltip("All agents of a behavior have the same sensors and actions.")]
        public string behavior = "agent";

        [Tooltip("How many values CollectObservations writes."), Min(0)]
        public int vectorSize;

        [Tooltip("How many of its latest frames the vector holds, oldest first."), Min(1)]
        public int vectorStack = 1;

        [Min(0)]
        public int continuousActions;

        [Tooltip("The number of choices of each discrete action.")]
        public int[] discreteBranches = Array.Empty<int>();

        // Unity refuses a subclass that has a field of the same name as one that it serializes
        // here, private or not. Hence the prefix.
        [Tooltip("Decisions after which an episode is truncated; 0 for no limit.")]
        [SerializeField, Min(0), FormerlySerializedAs("maxSteps")]
        int tickbridgeMaxSteps;

        [Tooltip("Ticks between decisions; 0 to decide only after RequestDecision.")]
        [SerializeField, Min(0), FormerlySerializedAs("decisionPeriod")]
        int tickbridgeDecisionPeriod = 1;

        [Tooltip("The tick within the period on which it decides; -1 spreads bots over it.")]
        [SerializeField, Min(AgentLink.AnyOffset), FormerlySerializedAs("decisionOffset")]
        int tickbridgeDecisionOffset = AgentLink.AnyOffset;

        [Tooltip("A .tbpolicy file, which decides when no hub does.")]
        [SerializeField]
        TickPolicy tickbridgePolicy;

        [Tooltip("The policy takes its most likely actions, and samples none.")]
        [SerializeField]
        bool tickbridgeDeterministic;

        [Tooltip("How well the policy plays. A weaker bot reacts later and aims worse.")]
        [SerializeField, Range(0, 1)]
        float tickbridgeSkill = 1;

        [Tooltip("For an agent that only tests the game: with no hub it does nothing.")]
        [SerializeField]
        bool tickbridgeNeedsHub;

        [Tooltip("Its side, in self-play.")]
        [SerializeField]
        int tickbridgeTeam;

        [Tooltip("The agents of one group share rewards; 0 for none.")]
        [SerializeField]
        int tickbridgeGroup;

        readonly List<TickSensor> sensors = new List<TickSensor>();
        AgentLink link;
        [NonSerialized] bool hasBeenInitialized, isPaused, hasSeededPolicy;
        [NonSerialized] Transform placed;
        [NonSerialized] int placeDimensions;

        /// <summary>Counts decisions, where ML-Agents' MaxStep counts ticks.</summary>
        public int MaxSteps
        {
            get => tickbridgeMaxSteps;
            set => Change(ref tickbridgeMaxSteps, Math.Max(value, 0));
        }

        public int DecisionPeriod
        {
            get => tickbridgeDecisionPeriod;
            set => Change(ref tickbridgeDecisionPeriod, Math.Max(value, 0));
        }

        public int DecisionOffset
        {
            get => tickbridgeDecisionOffset;
            set => Change(ref tickbridgeDecisionOffset, Math.Max(value, AgentLink.AnyOffset));
        }

        // These are in lower case because a property named Team or Group would hide a game's
        // own type of that name in every subclass.

        /// <summary>Decides when no hub does. It may be swapped at any time.</summary>
        public TickPolicy policy
        {
            get => tickbridgePolicy;
            set => Change(ref tickbridgePolicy, value);
        }

        /// <summary>The policy takes its most likely actions, and samples none.</summary>
        public bool deterministic
        {
            get => tickbridgeDeterministic;
            set => Change(ref tickbridgeDeterministic, value);
        }

        /// <summary>How well the policy plays, from 0 for about as well as random actions to 1
        /// for its best. It may change at any time.</summary>
        public float skill
        {
            get => tickbridgeSkill;
            set => Change(ref tickbridgeSkill, Math.Min(Math.Max(value, 0), 1));
        }

        /// <summary>With no hub it begins no episode and does not act.</summary>
        public bool needsHub
        {
            get => tickbridgeNeedsHub;
            set => Change(ref tickbridgeNeedsHub, value);
        }

        /// <summary>It makes no decisions, but keeps its episode and its group.</summary>
        public bool paused
        {
            get => isPaused;
            set => Change(ref isPaused, value);
        }

        /// <summary>Its side, in self-play.</summary>
        public int team
        {
            get => tickbridgeTeam;
            set => Change(ref tickbridgeTeam, value);
        }

        /// <summary>Those with whom it shares rewards; 0 for none.</summary>
        public int group
        {
            get => tickbridgeGroup;
            set => Change(ref tickbridgeGroup, value);
        }

        /// <summary>Whose position reports show as the agent's place; null for none.</summary>
        protected virtual Transform PlaceTransform => transform;

        /// <summary>Adds to what the agent has earned since its last decision.</summary>
        public void AddReward(float reward) => link?.AddReward(reward);

        /// <summary>Marks the episode as won or lost. It ends after this tick's scripts.</summary>
        public void EndEpisode() => link?.EndEpisode();

        /// <summary>Marks the episode as cut short. It ends after this tick's scripts.</summary>
        public void EpisodeInterrupted() => link?.TruncateEpisode();

        /// <summary>Adds the whole reward to that of every member of its group.</summary>
        public void AddGroupReward(float reward) => link?.AddGroupReward(reward);

        /// <summary>As <see cref="EndEpisode"/>, for every member of its group.</summary>
        public void EndGroupEpisode() => link?.EndGroupEpisode();

        /// <summary>As <see cref="EpisodeInterrupted"/>, for every member of its group.</summary>
        public void GroupEpisodeInterrupted() => link?.TruncateGroupEpisode();

        /// <summary>Adds a sample to a stat, for this agent's episode.</summary>
        public void ReportStat(string name, double value)
        {
            if (link != null) link.ReportStat(name, value);
            else TickBridge.ReportStat(name, value);
        }

        /// <summary>Makes the agent decide in the next exchange, whatever its period.</summary>
        public void RequestDecision() => link?.RequestDecision();

        /// <summary>Called once, before the behavior, sensors and actions are read.</summary>
        public virtual void Initialize() { }

        /// <summary>Resets the agent. A physics step follows before it observes again.</summary>
        public virtual void OnEpisodeBegin() { }

        /// <summary>Writes <see cref="vectorSize"/> values, and fills any buffer sensors.</summary>
        public virtual void CollectObservations(ObservationWriter writer) { }

        public virtual void WriteDiscreteActionMask(ActionMask mask) { }

        /// <summary>Applies one decision, once, before the tick's other scripts.</summary>
        public virtual void OnActionReceived(ActionBuffers actions) { }

        /// <summary>Decides when no hub or policy does. The buffers start as zeros.</summary>
        public virtual void Heuristic(in ActionBuffers actionsOut) { }

        /// <summary>
        /// Adds the values that give the vector and the actions their meaning. A policy remembers
        /// them, and warns when they have changed.
        /// </summary>
        protected virtual void DescribeSettings(Dictionary<string, object> settings) { }

        AgentSpec IAgent.Describe()
        {
            if (!hasBeenInitialized)
            {
                hasBeenInitialized = true;
                Initialize();
            }
            sensors.Clear();
            FindSensors(transform);
            var settings = new Dictionary<string, object>();
            settings["fixedDeltaTime"] = Time.fixedDeltaTime;
            DescribeSettings(settings);
            return new AgentSpec
            {
                Settings = SettingValues.Write(settings),
                Behavior = behavior,
                VectorSize = vectorSize,
                VectorStack = vectorStack,
                Sensors = sensors,
                ContinuousActions = continuousActions,
                DiscreteBranches = discreteBranches ?? Array.Empty<int>(),
            };
        }

        void IAgent.OnEpisodeBegin()
        {
            OnEpisodeBegin();
            foreach (TickSensor sensor in sensors) sensor.OnEpisodeBegin();
        }

        void IAgent.CollectObservations(ObservationWriter writer)
        {
            Transform at = PlaceTransform;
            if (at != placed) (placed, placeDimensions) = (at, Places.DimensionsOf(at));
            if (at == null) link?.SetPlace(default);
            else link?.SetPlace(Places.Locate(at, stackalloc float[placeDimensions]));
            CollectObservations(writer);
        }

        /// <summary>An override must call this. Each enabling makes a new agent.</summary>
        protected virtual void OnEnable()
        {
            link?.Remove();
            hasSeededPolicy = false;
            link = TickBridge.Current?.Add(this, Places.PathOf(transform));
            SendSettings();
        }

        /// <summary>An override must call this. The hub hears that the agent is gone.</summary>
        protected virtual void OnDisable()
        {
            link?.Remove(withScene: !gameObject.scene.isLoaded);
            link = null;
        }

        /// <summary>Applies what is edited in the inspector during Play.</summary>
        protected virtual void OnValidate() => SendSettings();

        void Change<T>(ref T field, T value)
        {
            field = value;
            SendSettings();
        }

        void SendSettings()
        {
            if (link == null) return;
            link.SetSchedule(DecisionPeriod, DecisionOffset, MaxSteps);
            link.SetTeam(team, group);
            link.NeedsHub = needsHub;
            link.Paused = paused;
            link.Skill = skill;
            if (TickBridge.Current?.StandIn != null) return; // The bridge has said why.
            // A seed empties the policy's memory, which a change of skill in play must not do.
            bool draws = !deterministic || (skill < 1 && link.Handle == 0);
            if (policy != null && draws && !hasSeededPolicy && TickBridge.Seed == null)
            {
                // A shipped bot varies from run to run, and repeats if the game seeds Random.
                hasSeededPolicy = true;
                link.SeedPolicy((ulong)UnityEngine.Random.Range(0f, 1 << 24));
            }
            try
            {
                link.SetPolicy(policy != null ? policy.Loaded : null, deterministic);
            }
            catch (BridgeException error)
            {
                link.SetPolicy(null);
                TickBridge.ReportError($"{link.Name}: policy '{policy.name}': {error.Message}");
            }
        }

        void FindSensors(Transform at)
        {
            foreach (TickSensor sensor in at.GetComponents<TickSensor>())
            {
                if (!sensor.enabled) continue;
                sensor.Agent = this;
                sensors.Add(sensor);
            }
            for (int index = 0; index < at.childCount; index++)
            {
                Transform child = at.GetChild(index);
                bool isInnerAgent = child.TryGetComponent(out TickAgent _);
                if (child.gameObject.activeSelf && !isInnerAgent) FindSensors(child);
            }
        }
    }
}
