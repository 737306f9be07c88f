using System;
using System.Collections.Generic;

namespace Tickbridge
{
    /// <summary>One thing in a game that observes and acts, as a bridge calls it.</summary>
    public interface IAgent
    {
        /// <summary>Asked for once, in the first tick after the agent was added.</summary>
        AgentSpec Describe();

        void OnEpisodeBegin();

        /// <summary>Writes the sensor named "vector". The other sensors write afterwards.</summary>
        void CollectObservations(ObservationWriter writer);

        void WriteDiscreteActionMask(ActionMask mask);

        void OnActionReceived(ActionBuffers actions);

        /// <summary>Decides when no hub or policy does. The buffers start as zeros.</summary>
        void Heuristic(in ActionBuffers actionsOut);
    }

    /// <summary>All agents of one behavior must have the same sensors and actions.</summary>
    public sealed class AgentSpec
    {
        public string Behavior { get; set; } = "agent";

        /// <summary>With 0 there is no sensor named "vector".</summary>
        public int VectorSize { get; set; }

        public int VectorStack { get; set; } = 1;

        /// <summary>Those that follow the vector.</summary>
        public IReadOnlyList<ISensor> Sensors { get; set; } = Array.Empty<ISensor>();

        public int ContinuousActions { get; set; }

        /// <summary>The number of choices of each discrete action.</summary>
        public IReadOnlyList<int> DiscreteBranches { get; set; } = Array.Empty<int>();

        /// <summary>What gives the vector and the actions their meaning, for a policy.</summary>
        public IReadOnlyDictionary<string, string> Settings { get; set; }
    }

    /// <summary>One decision, valid during the call that it is given to.</summary>
    public readonly ref struct ActionBuffers
    {
        public ActionBuffers(Span<float> continuous, Span<int> discrete)
        {
            ContinuousActions = continuous;
            DiscreteActions = discrete;
        }

        /// <summary>They arrive unclamped.</summary>
        public Span<float> ContinuousActions { get; }

        public Span<int> DiscreteActions { get; }
    }

    /// <summary>The choices of one decision. All start as allowed.</summary>
    public readonly ref struct ActionMask
    {
        readonly Span<byte> allowed;
        readonly int[] branches;

        internal ActionMask(Span<byte> allowed, int[] branches)
        {
            this.allowed = allowed;
            this.branches = branches;
        }

        public void SetActionEnabled(int branch, int actionIndex, bool isEnabled)
        {
            if ((uint)branch >= branches.Length || (uint)actionIndex >= branches[branch])
            {
                throw new BridgeException(
                    $"SetActionEnabled({branch}, {actionIndex}) lies outside the branches "
                    + $"[{string.Join(", ", branches)}]. Both count from 0.");
            }
            for (int before = 0; before < branch; before++) actionIndex += branches[before];
            allowed[actionIndex] = isEnabled ? (byte)1 : (byte)0;
        }
    }
}
