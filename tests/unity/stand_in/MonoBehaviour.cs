using System;
using System.Reflection;
using StandIn;

namespace UnityEngine
{
    public class Behaviour : Component
    {
        bool isEnabled = true;

        public bool enabled
        {
            get => isEnabled;
            set
            {
                isEnabled = value;
                Refresh();
            }
        }
    }

    public class MonoBehaviour : Behaviour
    {
        internal Action FixedUpdateMethod, UpdateMethod;
        internal int Order;
        internal bool IsRunning;
        bool isAwake, hasStarted;

        internal override void Refresh()
        {
            if (IsActive && !isAwake)
            {
                isAwake = true;
                Order = GetType().GetCustomAttribute<DefaultExecutionOrder>()?.order ?? 0;
                FixedUpdateMethod = Find("FixedUpdate");
                UpdateMethod = Find("Update");
                Send("Awake");
            }
            if (IsRunning == (IsActive && enabled)) return;
            IsRunning = !IsRunning;
            Player.Schedule(this);
            Send(IsRunning ? "OnEnable" : "OnDisable");
        }

        internal void StartOnce()
        {
            if (hasStarted || !IsRunning) return;
            hasStarted = true;
            Send("Start");
        }

        internal void Send(string message) => Player.Call(Find(message));

        internal override void DestroyNow()
        {
            enabled = false;
            if (isAwake) Send("OnDestroy");
            base.DestroyNow();
        }

        // By name, whatever its access, and in the most derived class that has it.
        Action Find(string message)
        {
            for (Type type = GetType(); type != typeof(MonoBehaviour); type = type.BaseType)
            {
                var method = type.GetMethod(message, Player.Declared | BindingFlags.Instance);
                if (method != null) return (Action)method.CreateDelegate(typeof(Action), this);
            }
            return null;
        }
    }
}
