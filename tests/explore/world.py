"""A corridor seen from above, with a coin behind a door whose key lies at the other end."""

import os
from pathlib import Path

import numpy as np

from tickbridge import BehaviorSpec, SensorSpec
from tickbridge.sim import Agents

SPEC = BehaviorSpec("walker", (SensorSpec("situation", (5,)),), continuous_actions=2)
KEY, DOOR, COIN, SPOT = -12.0, 10.0, (16.0, 0.0), (-5.0, 2.0)


class Walker(Agents):
    def __init__(self, world, bug, mark):
        super().__init__(world, SPEC)
        self.bug, self.mark = bug, Path(mark)
        self.agents = self.spawn(1, decision_period=6)

    def begin_episode(self, agents):
        self.at, self.move = np.zeros(2), np.zeros(2)
        self.has_key = self.has_coin = self.is_glued = self.falls = False
        self.world.report_event("target", "Hall/Coin1", "Coin", COIN)
        self.world.report_event("target", "Luck", "", SPOT)

    def observe(self, agents):
        return {"situation": np.array([[1, not self.falls, 2 * self.falls, 0, self.has_key]])}

    def place_of(self, agents):
        return self.at[None]

    def act(self, agents, continuous, discrete):
        self.move = continuous[0] * 0.15

    def tick(self):
        if self.falls:
            self.at[1] += 0.3
            if self.bug == "respawn" and self.at[1] > 30:
                self.at, self.falls = np.zeros(2), False
            return
        is_open = self.has_key and not self.world.parameter("locked", 0)
        if not self.is_glued:
            self.at = np.clip(self.at + self.move, (-14, -3), (18 if is_open else DOOR, 3))
        self.has_key |= self.at[0] < KEY
        if np.linalg.norm(self.at - COIN) < 2 and not self.has_coin:
            self.has_coin = True
            self.world.report_event("reached", "Hall/Coin1")
        if np.linalg.norm(self.at - SPOT) < 1:
            self.spring_bug()

    def spring_bug(self):
        self.is_glued = self.bug == "glue"
        self.falls = self.bug in ("hole", "respawn")
        if self.bug == "death":
            self.end_episode(self.agents)
        if self.bug == "check":
            self.world.fail(f"The score is {self.at[0]:.2f}.", tuple(self.at))
        if self.bug in ("once", "lucky") and not self.mark.exists():
            self.mark.touch()
            if self.bug == "once":
                self.world.fail("Only the first time.", tuple(self.at))
            self.world.report_event("reached", "Luck")
        if self.bug == "crash":
            os._exit(7)
        while self.bug == "hang":
            pass


def build(world, bug="", mark=""):
    Walker(world, bug, mark)
