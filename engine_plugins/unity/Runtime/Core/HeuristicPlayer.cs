using System;
using System.Collections.Generic;

namespace Tickbridge
{
    /// <summary>
    /// Stands in for the native library where it is missing. Agents keep their episodes and play
    /// their heuristic, on the same ticks as with the library and no hub.
    /// </summary>
    internal sealed class HeuristicPlayer
    {
        sealed class Life
        {
            public AgentLink Link;
            public float[] Continuous;
            public int[] Discrete;
            public bool HasBegun, IsEnding;
            public int Decisions;
        }

        readonly Bridge bridge;
        readonly Queue<AgentLink> joining = new Queue<AgentLink>();
        readonly List<Life> lives = new List<Life>();
        long tick;

        public HeuristicPlayer(Bridge bridge) => this.bridge = bridge;

        public AgentLink Add(IAgent agent, string name)
        {
            var link = new AgentLink(bridge, agent, name);
            joining.Enqueue(link);
            return link;
        }

        public void OpenTick()
        {
            BeginEpisodes();
            foreach (Life life in lives)
            {
                life.Link.IsDue |= IsTurnOf(life.Link);
                if (!life.Link.IsDue || !life.HasBegun || life.IsEnding) continue;
                if (Plays(life.Link) && !IsAtLimit(life)) Decide(life);
            }
        }

        public void CloseTick()
        {
            if (lives.Count == 0 || !lives.TrueForAll(life => IsPaused(life.Link))) tick++;
            foreach (Life life in lives)
            {
                // The last action gets all of its ticks.
                bool isCut = IsAtLimit(life) && (life.Link.IsDue || IsTurnOf(life.Link));
                if (life.IsEnding || isCut) (life.HasBegun, life.IsEnding) = (false, false);
            }
            BeginEpisodes();
        }

        public void End(AgentLink link)
        {
            foreach (Life life in lives) life.IsEnding |= life.Link == link && life.HasBegun;
        }

        public void EndGroup(int group)
        {
            if (group == 0) return;
            foreach (Life life in lives) life.IsEnding |= life.Link.Group == group && life.HasBegun;
        }

        static bool IsAtLimit(Life life) =>
            life.Link.MaxSteps > 0 && life.Decisions >= life.Link.MaxSteps;

        bool IsPaused(AgentLink link) => link.Paused || bridge.Paused;

        bool Plays(AgentLink link) => !link.IsRemoved && !link.NeedsHub && !IsPaused(link);

        bool IsTurnOf(AgentLink link) =>
            Plays(link)
            && link.Period > 0
            && tick % link.Period == Math.Max(link.Offset, 0) % link.Period;

        void BeginEpisodes()
        {
            while (joining.Count > 0) Join(joining.Dequeue());
            lives.RemoveAll(life => life.Link.IsRemoved);
            foreach (Life life in lives)
            {
                if (life.HasBegun || life.Link.NeedsHub || life.Link.IsRemoved) continue;
                (life.HasBegun, life.Decisions) = (true, 0);
                try
                {
                    life.Link.Agent.OnEpisodeBegin();
                }
                catch (Exception error)
                {
                    bridge.ReportException(life.Link.Name, error);
                }
            }
        }

        void Join(AgentLink link)
        {
            if (link.IsRemoved) return;
            try
            {
                AgentSpec spec = link.Agent.Describe();
                lives.Add(new Life
                {
                    Link = link,
                    Continuous = new float[spec.ContinuousActions],
                    Discrete = new int[spec.DiscreteBranches.Count],
                });
            }
            catch (Exception error)
            {
                bridge.ReportException(link.Name, error);
            }
        }

        void Decide(Life life)
        {
            life.Link.IsDue = false;
            life.Decisions++;
            Array.Clear(life.Continuous, 0, life.Continuous.Length);
            Array.Clear(life.Discrete, 0, life.Discrete.Length);
            var actions = new ActionBuffers(life.Continuous, life.Discrete);
            try
            {
                life.Link.Agent.Heuristic(actions);
                if (!life.Link.IsRemoved) life.Link.Agent.OnActionReceived(actions);
            }
            catch (Exception error)
            {
                bridge.ReportException(life.Link.Name, error);
            }
        }
    }
}
