using System;
using System.Collections.Generic;
using Tickbridge;
using UnityEngine;

/// <summary>Commands of every shape.</summary>
public sealed class Store : MonoBehaviour
{
    enum Colour { Red, Green }

    void OnEnable()
    {
        Commands commands = TickBridge.Commands;
        Echo<object>("object");
        Echo<byte>("byte");
        Echo<int>("int");
        Echo<int?>("optional");
        Echo<ulong>("ulong");
        Echo<float>("float");
        Echo<bool>("bool");
        Echo<string>("string");
        Echo<Colour>("enum");
        Echo<Vector3>("vector");
        Echo<Quaternion>("quaternion");
        Echo<float[]>("floats");
        Echo<int[,]>("matrix");
        Echo<Vector2[]>("vectors");
        Echo<Dictionary<string, object>>("map");
        Echo<Store>("store");
        commands.Add<int, int, int>("add", Add);
        commands.Add<string, string>("greet", "Hello, ".Before);
        commands.Add("fail", new Action(() => throw new InvalidOperationException("out of stock")));
        commands.Add("refuse", new Action(() => throw new CommandArgumentException("not that")));
        commands.Add("unsendable", () => DateTime.MinValue);
        commands.Add("cycle", Cycle);
        commands.Add("self", () => this);
        commands.Add("name", () => name, on: this);
        commands.Add("counter", Counter);
        commands.Add("forget", (string command) => commands.Remove(command));
        commands.Add("release", (object target) => commands.RemoveObject(target));
        commands.Add("throwaway", Throwaway);
    }

    static void Echo<T>(string name) => TickBridge.Commands.Add(name, (T value) => value);

    static object Cycle()
    {
        var list = new List<object>();
        list.Add(list);
        return list;
    }

    static object Counter()
    {
        int count = 0;
        object counter = TickBridge.Commands.AddObject(new object());
        TickBridge.Commands.Add("next", () => ++count, on: counter);
        return counter;
    }

    static GameObject Throwaway()
    {
        var made = new GameObject("throwaway");
        Destroy(made);
        return made;
    }

    int Add(int first, int second = 10) => first + second;
}

static class Greetings
{
    public static string Before(this string start, string end) => start + end;
}
