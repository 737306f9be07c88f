using Tickbridge;
using UnityEngine;

public class Walker : TickAgent
{
    public override void Initialize() // Or set these in the inspector.
    {
        behavior = "walker";
        vectorSize = 3;
        discreteBranches = new[] { 2 };
        MaxSteps = 50;
    }

    public override void OnEpisodeBegin()
    {
        transform.localPosition = Vector3.right * Random.Range(-1f, 0f);
    }

    public override void CollectObservations(ObservationWriter writer)
    {
        writer.AddObservation(transform.localPosition);
    }

    public override void OnActionReceived(ActionBuffers actions)
    {
        transform.localPosition += Vector3.right * (actions.DiscreteActions[0] == 1 ? 0.1f : -0.1f);
        if (transform.localPosition.x < 1) return;
        AddReward(1);
        EndEpisode();
    }
}
