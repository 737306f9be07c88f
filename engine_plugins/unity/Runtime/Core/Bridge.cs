using System;
using System.Text.RegularExpressions;

namespace Tickbridge
{
    public enum Mode { Offline, Lockstep, Realtime }

    public sealed class BridgeOptions
    {
        /// <summary>Shown to people.</summary>
        public string Engine { get; set; } = "C#";

        /// <summary>The variable TICKBRIDGE_CHANNEL overrides it.</summary>
        public string Channel { get; set; } = "default";

        /// <summary>If false, it seeks a hub only when TICKBRIDGE_CHANNEL is set.</summary>
        public bool Connect { get; set; } = true;

        /// <summary>Real time: the longest that one frame waits for actions.</summary>
        public double BudgetMs { get; set; } = 1;

        /// <summary>Real time: agents decide without an answer that is this late.</summary>
        public double FallbackMs { get; set; } = 250;

        /// <summary>
        /// If the native library does not load, the bridge logs why and lets the agents play their
        /// heuristic, rather than throw.
        /// </summary>
        public bool PlaysWithoutLibrary { get; set; }

        public Action<string> LogWarning { get; set; } = Console.Error.WriteLine;
        public Action<string> LogError { get; set; } = Console.Error.WriteLine;
    }

    /// <summary>
    /// One engine's end of the bridge. Use it from one thread. A tick is <see cref="OpenTick"/>,
    /// the game's scripts, <see cref="CloseTick"/>, and the physics step.
    /// </summary>
    public sealed unsafe class Bridge : IDisposable
    {
        /// <summary>The core's bridge; zero once disposed.</summary>
        internal IntPtr Core;

        internal readonly AgentTasks Agents;

        /// <summary>Null unless the native library is missing, or once disposed.</summary>
        internal HeuristicPlayer StandIn;

        readonly BridgeOptions options;
        bool inTick, disposeAfterTick, paused, wasConnected;

        /// <summary>If a hub is waiting, the seed and the parameters are set on return.</summary>
        public Bridge(BridgeOptions options = null)
        {
            this.options = options ??= new BridgeOptions();
            using var texts = new Texts();
            var config = new NativeConfig
            {
                Engine = texts.Keep(options.Engine),
                Channel = texts.Keep(options.Channel),
                Connect = options.Connect ? 1u : 0u,
                BudgetUs = (uint)Math.Clamp(options.BudgetMs * 1000, 0, uint.MaxValue),
                FallbackMs = (uint)Math.Clamp(options.FallbackMs, 0, uint.MaxValue),
            };
            try
            {
                Core = Native.tb_create(config);
            }
            catch (Exception error) when (MissingLibrary.IsCauseOf(error))
            {
                BridgeException explained = MissingLibrary.Explain(error);
                if (!options.PlaysWithoutLibrary) throw explained;
                options.LogError($"Agents play only their heuristic. {explained.Message}");
                StandIn = new HeuristicPlayer(this);
            }
            IsLaunched = IsOpen && Native.tb_is_launched(Core) != 0;
            Agents = new AgentTasks(this);
            Commands = new Commands(this);
        }

        public event Action HubConnected;

        /// <summary>The agents now use their own policy or their heuristic.</summary>
        public event Action HubDisconnected;

        /// <summary>
        /// The hub asks for a fresh start, with a new seed or none. Every agent begins an episode
        /// next.
        /// </summary>
        public event Action<ulong?> ResetRequested;

        public Commands Commands { get; }

        public Mode Mode => IsOpen ? Native.tb_get_mode(Core) : Mode.Offline;

        /// <summary>A hub started this process.</summary>
        public bool IsLaunched { get; }

        /// <summary>The hub that launched this process is gone, so it should end.</summary>
        public bool ShouldQuit { get; private set; }

        /// <summary>The hub's latest seed, if it gave one.</summary>
        public ulong? Seed =>
            IsOpen && Native.tb_get_seed(Core, out ulong seed) != 0 ? seed : (ulong?)null;

        /// <summary>While true no agent decides, and ticks still carry commands.</summary>
        public bool Paused
        {
            get => paused;
            set
            {
                if (paused == value) return;
                paused = value;
                Agents.SendPaused();
            }
        }

        internal bool IsOpen => Core != IntPtr.Zero;

        /// <summary>The agent begins its first episode when a tick next opens or closes.</summary>
        /// <param name="name">For error messages.</param>
        public AgentLink Add(IAgent agent, string name = null)
        {
            if (agent == null) throw new ArgumentNullException(nameof(agent));
            name ??= agent.GetType().Name;
            return StandIn != null ? StandIn.Add(agent, name) : Agents.Add(agent, name);
        }

        /// <summary>The exchange: agents that are due observe, and then act.</summary>
        /// <param name="frame">In real time, the ticks of one frame share one budget.</param>
        public void OpenTick(long frame)
        {
            StandIn?.OpenTick();
            if (!MayTick()) return;
            Native.tb_tick_open(Core, (ulong)frame);
            CarryOutTasks();
        }

        /// <summary>Ends the episodes that are marked, and begins the next ones.</summary>
        public void CloseTick()
        {
            StandIn?.CloseTick();
            if (!MayTick()) return;
            Native.tb_tick_close(Core);
            CarryOutTasks();
        }

        /// <summary>The value that the hub has set under this name, or the default.</summary>
        public double GetParameter(string name, double defaultValue = 0)
        {
            if (!IsOpen) return defaultValue;
            return Native.tb_parameter(Core, Texts.Lend(name), defaultValue);
        }

        /// <summary>Adds a sample to a stat; in an agent's callback, for its episode.</summary>
        public void ReportStat(string name, double value)
        {
            if (Agents.Running != null) Agents.Running.ReportStat(name, value);
            else ReportLooseStat(name, value);
        }

        /// <summary>Tells the hub of something that happened, and shows nothing.</summary>
        /// <param name="kind">"failed" for the game's own checks, or another word.</param>
        /// <param name="source">Such as an object's path.</param>
        /// <param name="position">2 or 3 values, or none.</param>
        public void ReportEvent(
            string kind, string text, string source = "", ReadOnlySpan<float> position = default)
        {
            SendEvent(kind, text, source, position, inCallback: false);
        }

        /// <summary>To the game's log and the hub's.</summary>
        public void ReportWarning(string text)
        {
            if (IsOpen) Native.tb_warn(Core, Texts.Lend(text));
            else options.LogWarning(text);
        }

        /// <summary>To the game's log and the hub. It ends a lockstep run.</summary>
        public void ReportError(string text)
        {
            if (IsOpen) Native.tb_error(Core, Texts.Lend(text));
            else options.LogError(text);
        }

        /// <summary>
        /// For a sensor that must draw, in an engine that cannot. Before the first exchange, a hub
        /// that launched the game starts it again with a display.
        /// </summary>
        public void RequestDisplay()
        {
            if (IsOpen && IsLaunched) Native.tb_need_display(Core);
        }

        /// <summary>
        /// Reports the remaining agents as gone, and says goodbye. From within a callback, that
        /// happens once this half of the tick is done.
        /// </summary>
        public void Dispose()
        {
            disposeAfterTick = inTick;
            StandIn = null;
            if (inTick || !IsOpen) return;
            Agents.ForgetAll();
            Native.tb_destroy(Core);
            Core = IntPtr.Zero;
        }

        internal void ReportLooseStat(string name, double value)
        {
            if (IsOpen) Native.tb_report_stat(Core, Texts.Lend(name), value);
        }

        internal void ReportException(string who, Exception error)
        {
            if (error is BridgeException)
            {
                ReportError($"{who}: {error.Message}");
                return;
            }
            ReportScriptError($"{who}: {error.GetType()}: {error.Message}", error.StackTrace, true);
            ReportError($"{who}: {error}");
        }

        internal void ReportScriptError(string text, string stackTrace, bool inCallback)
        {
            // The innermost frame with a line, as .NET, Mono and Unity each write it.
            Match frame = Regex.Match(stackTrace ?? "", @"(?: in |\(at )(.+\.cs):(?:line )?(\d+)");
            string source = frame.Success ? $"{frame.Groups[1]}:{frame.Groups[2]}" : "";
            SendEvent("script_error", text, source, default, inCallback);
        }

        void SendEvent(
            string kind, string text, string source, ReadOnlySpan<float> position, bool inCallback)
        {
            if (position.Length == 1 || position.Length > 3)
            {
                throw new BridgeException($"A position has 2 or 3 values, not {position.Length}.");
            }
            if (Mode == Mode.Offline) return;
            using var texts = new Texts();
            var happened = new NativeEvent
            {
                Kind = texts.Keep(kind),
                Text = texts.Keep(text),
                Source = texts.Keep(source),
                Dimensions = position.Length,
                InCallback = inCallback ? 1 : 0,
            };
            position.CopyTo(new Span<float>(happened.Position, 3));
            Native.tb_report_event(Core, happened);
        }

        bool MayTick()
        {
            if (inTick) throw new BridgeException("A tick cannot open or close in a callback.");
            return IsOpen;
        }

        void CarryOutTasks()
        {
            inTick = true;
            try
            {
                bool more;
                do
                {
                    Agents.JoinNew();
                    more = Native.tb_next_task(Core, out NativeTask task) != 0;
                    AnnounceConnection();
                    if (more) CarryOut(task);
                }
                while (more);
            }
            finally
            {
                inTick = false;
                if (disposeAfterTick) Dispose();
            }
        }

        void CarryOut(in NativeTask task)
        {
            switch (task.Kind)
            {
                case TaskKind.Reset:
                    AnnounceReset(task.HasSeed != 0 ? task.Seed : (ulong?)null);
                    break;
                case TaskKind.Warning:
                    options.LogWarning(Texts.Read(task.Text));
                    break;
                case TaskKind.Error:
                    options.LogError(Texts.Read(task.Text));
                    break;
                case TaskKind.Quit:
                    ShouldQuit = true;
                    break;
                case TaskKind.Command:
                    Commands.CarryOut(task);
                    break;
                default:
                    Agents.CarryOut(task);
                    break;
            }
        }

        void AnnounceConnection()
        {
            if (wasConnected == (Mode != Mode.Offline)) return;
            wasConnected = !wasConnected;
            try
            {
                (wasConnected ? HubConnected : HubDisconnected)?.Invoke();
            }
            catch (Exception error)
            {
                string handler = wasConnected ? nameof(HubConnected) : nameof(HubDisconnected);
                ReportException(handler, error);
            }
        }

        void AnnounceReset(ulong? seed)
        {
            try
            {
                ResetRequested?.Invoke(seed);
            }
            catch (Exception error)
            {
                ReportException(nameof(ResetRequested), error);
            }
        }
    }
}
