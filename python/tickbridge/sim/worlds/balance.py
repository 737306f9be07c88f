"""Keep a ball on top of a cube by tilting it: the Godot sample's rules, with simpler physics.

A tick here is one whole decision of 0.1 s. The ball falls until it meets the top face, and then
rolls on that plane.
"""

import numpy as np
from numpy.typing import NDArray

from tickbridge.batch import Actions
from tickbridge.sim import Agents, World
from tickbridge.specs import BehaviorSpec, SensorSpec

SPEC = BehaviorSpec("balance", (SensorSpec("vector", (8,)),), continuous_actions=2)
STEP_SECONDS = 0.1
HALF_SIDE = 2.5
RESTING_HEIGHT = 3.0  # of the ball's centre above the cube's, along the face's normal
ROLLING = 5 / 7  # of the slope's pull, that a solid ball turns into speed
TURN = np.radians(2.0)
STEEPEST = 0.25  # a component of the cube's quaternion

Indices = NDArray[np.intp]


class Balancers(Agents):
    """Pairs are (x, z). `tilt` holds the turns about z and about x, signed so that the ball rolls
    toward +x and +z."""

    def __init__(self, world: World, count: int) -> None:
        super().__init__(world, SPEC)
        self.tilt = np.zeros((count, 2))
        self.position = np.zeros((count, 2))
        self.velocity = np.zeros((count, 2))
        self.height = np.zeros(count)
        self.climb = np.zeros(count)  # vertical speed
        self.gravity = np.zeros(count)
        self.everyone = self.spawn(count, max_steps=1000)

    def begin_episode(self, agents: Indices) -> None:
        draws = self.world.rng.uniform(-1, 1, (len(agents), 4))
        self.tilt[agents] = np.radians(10.0) * draws[:, :2]
        self.position[agents] = 1.5 * draws[:, 2:]
        self.velocity[agents] = 0
        self.height[agents] = 4
        self.climb[agents] = 0
        self.gravity[agents] = self.world.parameter("gravity", 9.8)

    def observe(self, agents: Indices) -> dict[str, NDArray[np.float32]]:
        vector = np.empty((len(self.everyone), 8), np.float32)
        vector[:, :2] = np.sin(self.tilt * (-0.5, 0.5))
        vector[:, 2:5:2] = self.position
        vector[:, 3] = self.height
        vector[:, 5::2] = self.velocity
        vector[:, 6] = self.climb
        return {"vector": vector[agents]}

    def act(
        self, agents: Indices, continuous: NDArray[np.float32], discrete: NDArray[np.int32]
    ) -> None:
        turn = continuous.clip(-1, 1) * (-TURN, TURN)
        tilt = self.tilt[agents]
        self.tilt[agents] = tilt + turn * (np.sign(turn) * tilt < 2 * np.arcsin(STEEPEST))

    def heuristic(self, agents: Indices) -> Actions:
        wanted = -0.06 * self.position[agents] - 0.12 * self.velocity[agents]
        return Actions(continuous=(wanted - self.tilt[agents]) / (-TURN, TURN))

    def tick(self) -> None:
        slope = np.tan(self.tilt)
        secant = np.sqrt(1 + (slope * slope).sum(1))
        fall = self.gravity * STEP_SECONDS
        pull = slope * (ROLLING * fall / secant**2)[:, None]
        ahead = self.position + STEP_SECONDS * (self.velocity + 0.5 * pull)
        surface = RESTING_HEIGHT * secant - (slope * ahead).sum(1)
        falling = self.height + STEP_SECONDS * (self.climb - 0.5 * fall)
        on_face = np.abs(ahead - RESTING_HEIGHT * np.sin(self.tilt)).max(1) < HALF_SIDE + 0.2
        # The margin keeps a rolling ball on a face that tips away beneath it by one turn.
        rolls = on_face & (falling < surface + 0.05) & (falling > surface - 1)
        pull *= rolls[:, None]
        self.position += STEP_SECONDS * (self.velocity + 0.5 * pull)
        self.velocity += pull
        self.height = np.where(rolls, surface, falling)
        self.climb = np.where(rolls, -(slope * self.velocity).sum(1), self.climb - fall)

        dropped = (self.height < -2) | (np.abs(self.position).max(1) > 3)
        self.add_reward(self.everyone, np.where(dropped, -1.0, 0.1))
        if dropped.any():
            self.end_episode(dropped)


def build(world: World, agents: int = 16) -> None:
    world.tick_rate = 1 / STEP_SECONDS
    Balancers(world, agents)
