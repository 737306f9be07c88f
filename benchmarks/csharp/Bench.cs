// The scene of godot/agents, as TickAgents on the tests' stand-in for Unity.
// Arguments: the number of agents, and "singly" to write the floats one call at a time.
using System.Linq;
using StandIn;
using Tickbridge;
using UnityEngine;

static class Bench
{
    static void Main(string[] arguments)
    {
        string[] own = Player.ReadFlags(arguments);
        Player.Play(() =>
        {
            for (int index = 0; index < int.Parse(own[0]); index++)
            {
                new GameObject("agent").AddComponent<BenchAgent>().singly = own.Contains("singly");
            }
        });
    }
}

sealed class BenchAgent : TickAgent
{
    const int Size = 64;

    public bool singly;

    readonly float[] state = new float[Size];

    public override void Initialize()
    {
        behavior = "bench";
        vectorSize = Size;
        continuousActions = 2;
        for (int index = 0; index < Size; index++) state[index] = Random.Range(-1f, 1f);
    }

    public override void CollectObservations(ObservationWriter writer)
    {
        if (!singly) writer.AddObservation(state);
        else foreach (float value in state) writer.AddObservation(value);
    }

    public override void OnActionReceived(ActionBuffers actions)
    {
        state[0] = actions.ContinuousActions[0];
        state[1] = actions.ContinuousActions[1];
        AddReward(0.1f);
    }
}
