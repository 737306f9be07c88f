"""Keep a ball on top of a cube by tilting it: the Godot sample's rules, with simpler physics.

A tick here is one whole decision of 0.1 s. The ball falls until it meets the top face, and then
rolls on that plane.
"""

import numpy as np
from numpy.typing import NDArray

from tickbridge.bridge.batch import Actions
from tickbridge.bridge.specs import BehaviorSpec, SensorSpec
from tickbridge.sim import Agents, World

SPEC = BehaviorSpec("balance", (SensorSpec("vector", (8,)),), continuous_actions=2)
STEP_SECONDS = 0.1
HALF_SIDE = 2.5
RESTING_HEIGHT = 3.0  # of the ball's centre above the cube's, along the face's normal
ROLLING = 5 / 7  # of the slope's pull, that a solid ball turns into speed
TURN = np.radians(2.0)
START_TILT = np.radians(10.0)
STEEPEST = 2 * np.arcsin(0.25)  # where a component of the cube's quaternion is 0.25
SIGNS = np.array([[-1.0], [1.0]])  # from the game's turns to `tilt`

Indices = NDArray[np.intp]


class Balancers(Agents):
    """Pairs have a row for x and one for z. `tilt` holds the turns about z and about x, signed so
    that the ball rolls toward +x and +z.
    """

    def __init__(self, world: World, count: int) -> None:
        super().__init__(world, SPEC)
        self.vectors = np.zeros((8, count))  # the observations; the state is views of its rows
        self.position, self.height = self.vectors[2:5:2], self.vectors[3]
        self.velocity, self.climb = self.vectors[5::2], self.vectors[6]
        self.tilt = np.zeros((2, count))
        self.fall = np.zeros(count)  # the speed that gravity adds in a tick
        self.everyone = self.spawn(count, max_steps=1000)

    def begin_episode(self, agents: Indices) -> None:
        draws = self.world.rng.uniform(-1, 1, (4, len(agents)))
        self.vectors[:, agents] = 0
        self.tilt[:, agents] = START_TILT * draws[:2]
        self.position[:, agents] = 1.5 * draws[2:]
        self.height[agents] = 4
        self.fall[agents] = self.world.parameter("gravity", 9.8) * STEP_SECONDS

    def observe(self, agents: Indices) -> dict[str, NDArray[np.float64]]:
        np.sin(self.tilt * (0.5 * SIGNS), out=self.vectors[:2])
        return {"vector": self.vectors.T[agents]}

    def act(
        self, agents: Indices, continuous: NDArray[np.float32], discrete: NDArray[np.int32]
    ) -> None:
        turn = np.zeros_like(self.tilt)
        turn[:, agents] = np.minimum(np.maximum(continuous.T, -1), 1)
        turn *= TURN * SIGNS
        self.tilt += turn * (np.sign(turn) * self.tilt < STEEPEST)

    def heuristic(self, agents: Indices) -> Actions:
        wanted = -0.06 * self.position - 0.12 * self.velocity
        return Actions(continuous=((wanted - self.tilt) / (TURN * SIGNS)).T[agents])

    def tick(self) -> None:
        slope = np.tan(self.tilt)
        secant_squared = 1 + _dot(slope, slope)
        ahead = self.position + STEP_SECONDS * self.velocity
        surface = RESTING_HEIGHT * np.sqrt(secant_squared) - _dot(slope, ahead)
        falling = self.height + STEP_SECONDS * (self.climb - 0.5 * self.fall)
        # A little above the face counts as on it, for a face that tips away beneath the ball.
        rolls = np.abs(surface - falling - 0.475) < 0.525
        rolls &= _farther(ahead - RESTING_HEIGHT * np.sin(self.tilt)) < HALF_SIDE + 0.2
        pull = slope * (ROLLING * self.fall / secant_squared * rolls)
        np.add(ahead, (0.5 * STEP_SECONDS) * pull, out=self.position)
        self.velocity += pull
        self.height[:] = np.where(rolls, surface, falling)
        self.climb[:] = np.where(rolls, -_dot(slope, self.velocity), self.climb - self.fall)

        dropped = (self.height < -2) | (_farther(self.position) > 3)
        self.add_reward(self.everyone, np.where(dropped, -1.0, 0.1))
        if np.count_nonzero(dropped):
            self.end_episode(dropped)


def _dot(a: NDArray[np.float64], b: NDArray[np.float64]) -> NDArray[np.float64]:
    products = a * b
    return np.add(products[0], products[1])  # type: ignore[no-any-return]


def _farther(pairs: NDArray[np.float64]) -> NDArray[np.float64]:
    distances = np.abs(pairs)
    return np.maximum(distances[0], distances[1])  # type: ignore[no-any-return]


def build(world: World, agents: int = 16) -> None:
    world.tick_rate = 1 / STEP_SECONDS
    Balancers(world, agents)
