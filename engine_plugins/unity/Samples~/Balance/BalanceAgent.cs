using UnityEngine;

namespace Tickbridge.Samples
{
    /// <summary>
    /// Keeps a ball on a board by tilting it. A perfect episode returns 100. The rules are those of
    /// ML-Agents' 3DBall, so a policy trained in either game plays the other.
    /// </summary>
    public sealed class BalanceAgent : TickAgent
    {
        const float StartHeight = 4, StartOffset = 1.5f, StartDegrees = 10, DegreesPerDecision = 2;

        // As a component of the board's quaternion: about 29 degrees.
        const float TiltLimit = 0.25f;

        // The ball is lost this far below the board's centre, or this far to one side of it.
        const float LostBelow = 2, LostAside = 3;

        public Rigidbody ball;

        Vector3 BallOffset => ball.position - transform.position;

        Vector3 BallVelocity
        {
#if UNITY_6000_0_OR_NEWER
            get => ball.linearVelocity;
            set => ball.linearVelocity = value;
#else
            get => ball.velocity;
            set => ball.velocity = value;
#endif
        }

        public override void Initialize()
        {
            behavior = "balance";
            vectorSize = 8;
            continuousActions = 2;
            DecisionPeriod = 5;
            MaxSteps = 1000;
        }

        public override void OnEpisodeBegin()
        {
            transform.rotation = Quaternion.AngleAxis(Draw(StartDegrees), Vector3.right)
                * Quaternion.AngleAxis(Draw(StartDegrees), Vector3.forward);
            var offset = new Vector3(Draw(StartOffset), StartHeight, Draw(StartOffset));
            ball.position = transform.position + offset;
            BallVelocity = ball.angularVelocity = Vector3.zero;
            Physics.gravity = Vector3.up * -TickBridge.GetParameter("gravity", 9.8f);
        }

        public override void CollectObservations(ObservationWriter writer)
        {
            writer.AddObservation(transform.rotation.z);
            writer.AddObservation(transform.rotation.x);
            writer.AddObservation(BallOffset);
            writer.AddObservation(BallVelocity);
        }

        public override void OnActionReceived(ActionBuffers actions)
        {
            Turn(Vector3.forward, transform.rotation.z, actions.ContinuousActions[0]);
            Turn(Vector3.right, transform.rotation.x, actions.ContinuousActions[1]);

            Vector3 at = BallOffset;
            bool lost = at.y < -LostBelow
                || Mathf.Max(Mathf.Abs(at.x), Mathf.Abs(at.z)) > LostAside;
            AddReward(lost ? -1 : 0.1f);
            if (lost) EndEpisode();
        }

        /// <summary>Leans the board against the ball's offset and speed.</summary>
        public override void Heuristic(in ActionBuffers actionsOut)
        {
            Vector3 lean = BallOffset * 0.06f + BallVelocity * 0.12f;
            float turn = DegreesPerDecision * Mathf.Deg2Rad;
            actionsOut.ContinuousActions[0] = (lean.x - 2 * transform.rotation.z) / turn;
            actionsOut.ContinuousActions[1] = (-lean.z - 2 * transform.rotation.x) / turn;
        }

        void Turn(Vector3 axis, float tilt, float action)
        {
            if (tilt * Mathf.Sign(action) >= TiltLimit) return;
            float degrees = Mathf.Clamp(action, -1, 1) * DegreesPerDecision;
            transform.rotation *= Quaternion.AngleAxis(degrees, axis);
        }

        static float Draw(float limit) => Random.Range(-limit, limit);
    }
}
