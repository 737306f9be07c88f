// The conformance world in C#. See docs/conformance.md.
using System;
using Tickbridge;
using UnityEngine;

public sealed class World : MonoBehaviour
{
    public int Ticks { get; private set; }
    public int Resets { get; private set; }

    public Puppet Spawn(string behavior, int period, int offset, int maxSteps)
    {
        Puppet puppet = new GameObject(behavior).AddComponent<Puppet>();
        puppet.world = this;
        puppet.behavior = behavior;
        (puppet.DecisionPeriod, puppet.DecisionOffset) = (period, offset);
        puppet.MaxSteps = maxSteps;
        Action<int[], float[], float[], float[], byte[]> show = puppet.Show;
        TickBridge.Commands.AddDelegate("show", show, on: puppet);
        TickBridge.Commands.Add("request", puppet.RequestDecision, on: puppet);
        return puppet;
    }

    void Awake()
    {
        Commands commands = TickBridge.Commands;
        commands.Add("version", () => 1);
        commands.Add("echo", (object value) => value);
        commands.Add("fail", new Action(() => throw new InvalidOperationException("as asked")));
        commands.AddDelegate("spawn", new Func<string, int, int, int, Puppet>(Spawn));
        TickBridge.ResetRequested += () => Resets++;
    }

    void FixedUpdate() => Ticks++;
}
