// The balance game as a console program, on the core assembly alone: how a C# engine other than
// Unity uses the bridge. Unity ignores this folder.
using System;
using System.Collections.Generic;
using System.Numerics;
using System.Threading;

namespace Tickbridge.ConsoleSample
{
    static class Program
    {
        const int Boards = 16, TicksPerDecision = 5, MaxSteps = 1000;

        static void Main()
        {
            using var bridge = new Bridge();
            var dice = new Dice();
            dice.Seed(bridge.Seed);
            bridge.ResetRequested += dice.Seed;
            var boards = new List<Board>();
            for (int index = 0; index < Boards; index++)
            {
                var board = new Board(dice);
                board.Link = bridge.Add(board, $"board {index}");
                board.Link.SetSchedule(TicksPerDecision, 0, MaxSteps);
                boards.Add(board);
            }
            for (long tick = 0; !bridge.ShouldQuit; tick++)
            {
                bridge.OpenTick(tick);
                bridge.CloseTick();
                float gravity = (float)bridge.GetParameter("gravity", 9.8);
                foreach (Board board in boards) board.StepPhysics(gravity);
                if (bridge.Mode != Mode.Lockstep) Thread.Sleep((int)(Board.TickSeconds * 1000));
            }
        }
    }

    sealed class Dice
    {
        Random random = new Random();

        public void Seed(ulong? seed)
        {
            if (seed is ulong value) random = new Random((int)value);
        }

        public float Draw(float limit) => (float)(random.NextDouble() * 2 - 1) * limit;
    }

    /// <summary>A cube that turns about its centre, and a ball that rolls on its top.</summary>
    sealed class Board : IAgent
    {
        public const float TickSeconds = 0.02f;
        const float Degree = MathF.PI / 180, HalfSide = 2.5f, BallRadius = 0.5f, TiltLimit = 0.25f;

        // A solid ball's, as a share of mass * radius^2; and Unity's default friction.
        const float Inertia = 0.4f, Friction = 0.6f;

        // The share of its speed that the ball loses in a second, as in the Godot sample.
        const float Damping = 0.1f;

        readonly Dice dice;
        Quaternion tilt;
        Vector3 ball, velocity, spin;

        public Board(Dice dice) => this.dice = dice;

        public AgentLink Link { get; set; }

        public AgentSpec Describe() =>
            new AgentSpec { Behavior = "balance", VectorSize = 8, ContinuousActions = 2 };

        public void OnEpisodeBegin()
        {
            tilt = Quaternion.CreateFromAxisAngle(Vector3.UnitX, dice.Draw(10 * Degree))
                * Quaternion.CreateFromAxisAngle(Vector3.UnitZ, dice.Draw(10 * Degree));
            ball = new Vector3(dice.Draw(1.5f), 4, dice.Draw(1.5f));
            velocity = spin = Vector3.Zero;
        }

        public void CollectObservations(ObservationWriter writer)
        {
            writer.AddObservation(stackalloc[]
            {
                tilt.Z, tilt.X, ball.X, ball.Y, ball.Z, velocity.X, velocity.Y, velocity.Z,
            });
        }

        public void WriteDiscreteActionMask(ActionMask mask) { }

        public void Heuristic(in ActionBuffers actionsOut) { }

        public void OnActionReceived(ActionBuffers actions)
        {
            Turn(Vector3.UnitZ, tilt.Z, actions.ContinuousActions[0]);
            Turn(Vector3.UnitX, tilt.X, actions.ContinuousActions[1]);
            bool lost = ball.Y < -2 || Math.Abs(ball.X) > 3 || Math.Abs(ball.Z) > 3;
            Link.AddReward(lost ? -1 : 0.1);
            if (lost) Link.EndEpisode();
        }

        public void StepPhysics(float gravity)
        {
            Vector3 local = Vector3.Transform(ball, Quaternion.Inverse(tilt));
            var corner = new Vector3(HalfSide);
            Vector3 away = Vector3.Transform(local - Vector3.Clamp(local, -corner, corner), tilt);
            float distance = away.Length();
            velocity *= 1 - Damping * TickSeconds;
            spin *= 1 - Damping * TickSeconds;
            velocity.Y -= gravity * TickSeconds;
            if (distance > 0) Touch(away / distance, distance - BallRadius);
            ball += velocity * TickSeconds;
        }

        // The board stops the ball at its surface, and friction turns sliding into spin.
        void Touch(Vector3 normal, float gap)
        {
            float push = -Vector3.Dot(velocity, normal) - Math.Max(gap, 0) / TickSeconds;
            ball -= normal * Math.Min(gap, 0);
            if (push <= 0) return;
            velocity += normal * push;
            Vector3 slip = velocity - normal * Vector3.Dot(velocity, normal)
                - Vector3.Cross(spin, normal) * BallRadius;
            Vector3 grip = slip * -(Inertia / (1 + Inertia));
            if (grip.Length() > Friction * push) grip *= Friction * push / grip.Length();
            velocity += grip;
            spin += Vector3.Cross(grip, normal) / (Inertia * BallRadius);
        }

        void Turn(Vector3 axis, float component, float action)
        {
            if (component * Math.Sign(action) >= TiltLimit) return;
            float angle = Math.Clamp(action, -1, 1) * 2 * Degree;
            tilt = Quaternion.Normalize(tilt * Quaternion.CreateFromAxisAngle(axis, angle));
        }
    }
}
