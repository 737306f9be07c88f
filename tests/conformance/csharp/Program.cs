// In Unity, leave this file out and put a World in the scene.
using StandIn;
using UnityEngine;

static class Program
{
    static void Main() => Player.Play(() => new GameObject("world").AddComponent<World>());
}
