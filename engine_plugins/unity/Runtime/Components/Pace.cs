using System;
using UnityEngine;

namespace Tickbridge
{
    /// <summary>Runs one tick a frame, as fast as it can, while a hub wants that.</summary>
    internal sealed class Pace
    {
        // While it is not 0, a game that is shown runs unthrottled too.
        const string HurryParameter = "tickbridge.hurry";

        readonly bool always, inLockstep;
        bool unthrottled, forcedBackground;
        float gameCaptureDelta;
        int gameVSync, gameFrameRate;

        public Pace(bool launched, bool unthrottleWhenAttached)
        {
            bool shown =
                !string.IsNullOrEmpty(Environment.GetEnvironmentVariable("TICKBRIDGE_SHOW"));
            always = launched && !shown;
            inLockstep = !launched && unthrottleWhenAttached;
        }

        /// <summary>Call it each frame, since games set their own rates at any time.</summary>
        public void Keep(Bridge bridge)
        {
            Mode mode = bridge.Mode;
            // Otherwise the game stands still as soon as the hub's terminal has the focus.
            if (mode != Mode.Offline && !Application.runInBackground)
            {
                Application.runInBackground = forcedBackground = true;
            }
            bool hurries =
                always || (bridge.IsLaunched && bridge.GetParameter(HurryParameter) != 0);
            if (hurries || (inLockstep && mode == Mode.Lockstep)) Unthrottle();
            else Throttle();
        }

        public void Restore()
        {
            Throttle();
            if (forcedBackground) Application.runInBackground = forcedBackground = false;
        }

        void Unthrottle()
        {
            if (!unthrottled)
            {
                unthrottled = true;
                gameCaptureDelta = Time.captureDeltaTime;
                gameVSync = QualitySettings.vSyncCount;
                gameFrameRate = Application.targetFrameRate;
            }
            // A frame advances the game by captureDeltaTime * timeScale.
            if (Time.timeScale > 0) Time.captureDeltaTime = Time.fixedDeltaTime / Time.timeScale;
            if (QualitySettings.vSyncCount != 0) QualitySettings.vSyncCount = 0;
            if (Application.targetFrameRate != -1) Application.targetFrameRate = -1;
        }

        void Throttle()
        {
            if (!unthrottled) return;
            unthrottled = false;
            Time.captureDeltaTime = gameCaptureDelta;
            QualitySettings.vSyncCount = gameVSync;
            Application.targetFrameRate = gameFrameRate;
        }
    }
}
