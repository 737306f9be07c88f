using System;
using UnityEngine;
using Object = UnityEngine.Object;

namespace Tickbridge
{
    /// <summary>
    /// The game's one bridge. It starts by itself before the first scene loads, and stops when Play
    /// ends, scripts are reloaded or the player quits. Use it from the main thread.
    /// </summary>
    public static class TickBridge
    {
        static Bridge bridge;
        static Pace pace;
        static bool stopped, quitting;

        /// <summary>A hub has begun to drive the agents.</summary>
        public static event Action HubConnected;

        /// <summary>The hub is gone, and the agents use their policy or heuristic.</summary>
        public static event Action HubDisconnected;

        /// <summary>
        /// The hub asks for a fresh start. <c>UnityEngine.Random</c> is already seeded, if it gave
        /// a seed, and every agent begins an episode next.
        /// </summary>
        public static event Action ResetRequested;

        public static Mode Mode => Current?.Mode ?? Mode.Offline;

        public static bool IsHubConnected => Mode != Mode.Offline;

        /// <summary>The hub's latest seed, for generators of the game's own.</summary>
        public static ulong? Seed => Current?.Seed;

        /// <summary>What the hub may call. After the bridge has stopped, it does nothing.</summary>
        public static Commands Commands => Current?.Commands
            ?? throw new BridgeException(
                "There is no bridge, since the game is not playing.");

        /// <summary>
        /// Null outside Play. Once stopped it is the disposed bridge, so that the game's own
        /// OnDisable and OnDestroy may still use it.
        /// </summary>
        internal static Bridge Current
        {
            get
            {
                if (bridge == null && !stopped && Application.isPlaying) Start();
                return bridge;
            }
        }

        /// <summary>The value that the hub has set under this name, or the default.</summary>
        public static float GetParameter(string name, float defaultValue = 0)
        {
            return (float)(Current?.GetParameter(name, defaultValue) ?? defaultValue);
        }

        /// <summary>Adds a sample to a stat; in an agent's callback, for its episode.</summary>
        public static void ReportStat(string name, double value) =>
            Current?.ReportStat(name, value);

        /// <summary>To Unity's log and the hub's.</summary>
        public static void ReportWarning(string text) => Current?.ReportWarning(text);

        /// <summary>To Unity's log and the hub. It ends a lockstep run.</summary>
        public static void ReportError(string text) => Current?.ReportError(text);

        /// <summary>Fails a playtest, or is a finding of `explore`, at that object.</summary>
        public static void Fail(string text, Transform at = null) =>
            ReportEvent("failed", text, at);

        /// <summary>Tells the hub of something that happened, and shows nothing.</summary>
        public static void ReportEvent(string kind, string text, Transform at = null)
        {
            if (at == null)
            {
                Current?.ReportEvent(kind, text);
                return;
            }
            Span<float> position = Places.Locate(at, stackalloc float[Places.DimensionsOf(at)]);
            Current?.ReportEvent(kind, text, Places.PathOf(at), position);
        }

        internal static void OpenTick()
        {
            if (Current == null) return;
            bridge.Paused = Time.timeScale == 0;
            bridge.OpenTick(Time.frameCount);
        }

        internal static void CloseTick()
        {
            if (Current == null) return;
            bridge.CloseTick();
            if (!bridge.ShouldQuit || quitting) return;
            quitting = true;
            Application.Quit();
        }

        internal static void KeepPace() => pace?.Keep(bridge);

        internal static void Stop()
        {
            stopped = true;
            Application.logMessageReceived -= HearLog;
            bridge?.Dispose();
            pace?.Restore();
            pace = null;
            HubConnected = HubDisconnected = ResetRequested = null;
        }

        // With domain reload off, statics are still those of the last Play.
        [RuntimeInitializeOnLoadMethod(RuntimeInitializeLoadType.SubsystemRegistration)]
        static void ForgetLastPlay()
        {
            if (bridge != null && !stopped) Stop();
            bridge = null;
            stopped = quitting = false;
            RayBatch.Clear();
        }

        [RuntimeInitializeOnLoadMethod(RuntimeInitializeLoadType.BeforeSceneLoad)]
        static void CreateRunner()
        {
            if (Current == null) return;
            var runner = new GameObject(nameof(TickBridge));
            runner.hideFlags = HideFlags.HideInHierarchy;
            Object.DontDestroyOnLoad(runner);
            runner.AddComponent<TickOpener>();
            runner.AddComponent<TickCloser>();
        }

        static void Start()
        {
            var settings = Resources.Load<TickBridgeSettings>(nameof(TickBridgeSettings));
            if (settings == null) settings = ScriptableObject.CreateInstance<TickBridgeSettings>();
            bool connects = Debug.isDebugBuild || settings.connectInRelease;
            bridge = new Bridge(new BridgeOptions
            {
                Engine = $"Unity {Application.unityVersion}",
                Channel = settings.channel,
                Connect = connects,
                BudgetMs = settings.budgetMs,
                FallbackMs = settings.fallbackMs,
                PlaysWithoutLibrary = true,
                LogWarning = text => Debug.LogWarning($"tickbridge: {text}"),
                LogError = text => Debug.LogError($"tickbridge: {text}"),
            });
            bridge.HubConnected += () => HubConnected?.Invoke();
            bridge.HubDisconnected += () => HubDisconnected?.Invoke();
            bridge.ResetRequested += seed =>
            {
                ApplySeed(seed);
                ResetRequested?.Invoke();
            };
            Application.logMessageReceived += HearLog;
            UnityValues.AddTo(bridge.Commands.Values);
            ApplySeed(bridge.Seed);
            pace = new Pace(connects, settings.unthrottleWhenAttached);
            KeepPace();
        }

        // A hub cannot read the log of a game that it did not launch.
        static void HearLog(string text, string stackTrace, LogType type)
        {
            if (type == LogType.Exception) bridge?.ReportScriptError(text, stackTrace, false);
        }

        static void ApplySeed(ulong? seed)
        {
            if (seed is ulong value) UnityEngine.Random.InitState((int)(value ^ (value >> 32)));
        }
    }
}
