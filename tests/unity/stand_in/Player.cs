using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using System.Reflection;
using System.Text;
using System.Threading;
using UnityEngine;
using UnityEngine.Rendering;
using Object = UnityEngine.Object;

namespace StandIn
{
    /// <summary>Unity's player loop, in the order of its manual.</summary>
    internal static class Player
    {
        public const BindingFlags Declared =
            BindingFlags.DeclaredOnly | BindingFlags.Public | BindingFlags.NonPublic;

        const double LongestFrame = 1.0 / 3;

        public static readonly Queue<Object> Doomed = new Queue<Object>();
        public static bool IsQuitting, IsUnloading, ReloadsDomain;

        static readonly Assembly Package = Assembly.Load("Tickbridge.Unity");
        static readonly Stopwatch Clock = Stopwatch.StartNew();
        static readonly Queue<MonoBehaviour> Starting = new Queue<MonoBehaviour>();
        static readonly List<MonoBehaviour> Updating = new List<MonoBehaviour>();
        static MonoBehaviour[] inOrder = Array.Empty<MonoBehaviour>();
        static bool isSorted;
        static double lastFrame, unsimulated;

        /// <summary>Takes Unity's own flags, and returns the other arguments.</summary>
        public static string[] ReadFlags(string[] arguments)
        {
            Console.OutputEncoding = new UTF8Encoding(false);
            Application.isBatchMode = arguments.Contains("-batchmode");
            if (arguments.Contains("-nographics"))
            {
                SystemInfo.graphicsDeviceType = GraphicsDeviceType.Null;
            }
            return arguments.Where(argument => !argument.StartsWith("-")).ToArray();
        }

        /// <summary>One Play. Another may follow, as in an editor with domain reload off.</summary>
        public static void Play(Action loadScene)
        {
            Application.isPlaying = true;
            IsQuitting = false;
            Initialize(RuntimeInitializeLoadType.SubsystemRegistration);
            Initialize(RuntimeInitializeLoadType.BeforeSceneLoad);
            loadScene();
            lastFrame = Clock.Elapsed.TotalSeconds;
            while (!IsQuitting)
            {
                if (Application.isFocused || Application.runInBackground) RunFrame();
                else Thread.Sleep(16);
            }
            UnloadScene(evenLasting: true);
            Application.isPlaying = false;
        }

        public static void UnloadScene(bool evenLasting = false)
        {
            IsUnloading = true;
            foreach (GameObject each in GameObject.All.ToList())
            {
                if (!each.Destroyed && (evenLasting || !each.Lasts)) each.DestroyNow();
            }
            IsUnloading = false;
        }

        public static void Schedule(MonoBehaviour script)
        {
            if (script.IsRunning) Starting.Enqueue(script);
            if (script.FixedUpdateMethod == null && script.UpdateMethod == null) return;
            if (script.IsRunning) Updating.Add(script);
            else Updating.Remove(script);
            isSorted = false;
        }

        /// <summary>Unity logs a script's exception, and goes on.</summary>
        public static void Call(Action method)
        {
            try
            {
                method?.Invoke();
            }
            catch (Exception error)
            {
                Application.LogUncaught(error);
            }
        }

        static void Initialize(RuntimeInitializeLoadType moment)
        {
            foreach (MethodInfo method in Package.GetTypes().SelectMany(
                type => type.GetMethods(Declared | BindingFlags.Static)))
            {
                var mark = method.GetCustomAttribute<RuntimeInitializeOnLoadMethodAttribute>();
                if (mark?.loadType == moment) Call((Action)method.CreateDelegate(typeof(Action)));
            }
        }

        static void RunFrame()
        {
            Time.frameCount++;
            double now = Clock.Elapsed.TotalSeconds;
            double passed = Math.Min(now - lastFrame, LongestFrame);
            lastFrame = now;
            if (Time.captureDeltaTime > 0) unsimulated += Time.captureDeltaTime * Time.timeScale;
            else unsimulated += passed * Time.timeScale;
            while (unsimulated >= Time.fixedDeltaTime)
            {
                unsimulated -= Time.fixedDeltaTime;
                foreach (MonoBehaviour script in Scripts())
                {
                    if (script.IsRunning) Call(script.FixedUpdateMethod);
                }
                Physics.Step();
            }
            foreach (MonoBehaviour script in Scripts())
            {
                if (script.IsRunning) Call(script.UpdateMethod);
            }
            while (Doomed.TryDequeue(out Object doomed))
            {
                if (!doomed.Destroyed) doomed.DestroyNow();
            }
            if (!Application.isBatchMode) Camera.DrawAll();
            if (ReloadsDomain) ReloadDomain();
            if (QualitySettings.vSyncCount > 0 || Application.targetFrameRate > 0) Thread.Sleep(16);
        }

        static MonoBehaviour[] Scripts()
        {
            while (Starting.TryDequeue(out MonoBehaviour script)) script.StartOnce();
            if (!isSorted) inOrder = Updating.OrderBy(script => script.Order).ToArray();
            isSorted = true;
            return inOrder;
        }

        // As when scripts are edited during Play. Statics are lost, and no
        // RuntimeInitializeOnLoadMethod runs. Statics with an initial value are left as they are.
        static void ReloadDomain()
        {
            ReloadsDomain = false;
            List<MonoBehaviour> scripts = GameObject.All.SelectMany(each => each.Parts)
                .OfType<MonoBehaviour>().Where(script => script.IsRunning).ToList();
            foreach (MonoBehaviour script in scripts) script.Send("OnDisable");
            foreach (FieldInfo field in Package.GetTypes()
                .Where(type => type.TypeInitializer == null && !type.IsEnum)
                .SelectMany(type => type.GetFields(Declared | BindingFlags.Static)))
            {
                if (!field.IsLiteral && !field.IsInitOnly) field.SetValue(null, null);
            }
            foreach (MonoBehaviour script in scripts) script.Send("OnEnable");
        }
    }
}
