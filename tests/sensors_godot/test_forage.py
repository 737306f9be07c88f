"""The forage sample, in both variants."""

import numpy as np
import pytest

import tickbridge
from tickbridge import Actions

AGENTS = 12
DASH = 2


@pytest.fixture(scope="module")
def forage(godot_project):
    return godot_project("samples/godot/forage")


def returns_of(game, choose, decisions=205):
    """Each agent's return in its first episode."""
    returns = {}
    with tickbridge.launch(game, startup_timeout=170) as hub:
        for _ in range(decisions):
            batch = hub.receive(timeout=60)["forage"]
            for agent_id, total in zip(
                batch.ended.agent_id, batch.ended.episode_return, strict=True
            ):
                returns.setdefault(agent_id, total)
            hub.send({"forage": choose(batch)})
        assert "ERROR" not in hub.output()
    assert len(returns) == AGENTS
    return np.array(list(returns.values()))


def follow_the_rays(batch):
    """Walks toward the first ray that sees food, and turns if none does."""
    rays = batch.obs["rays"].reshape(len(batch), 11, 5)
    sees_food, ray = rays[..., 0].any(1), rays[..., 0].argmax(1)
    turn = np.where(ray == 0, 0, 1 + ray % 2)
    return Actions(discrete=np.c_[sees_food & (ray < 5), np.where(sees_food, turn, 1)])


def test_the_rays_lead_to_food_and_walking_blind_does_not(forage):
    blind = returns_of(forage, lambda batch: Actions(discrete=[[1, 0]] * len(batch)))
    assert returns_of(forage, follow_the_rays).mean() > blind.mean() + 4


def test_the_first_observation_is_of_the_scattered_world_and_a_dash_is_masked_after_use(forage):
    with tickbridge.launch(forage, startup_timeout=170) as hub:
        batch = hub.receive(timeout=60)["forage"]
        shapes = {name: values.shape[1:] for name, values in batch.obs.items()}
        assert shapes == {"vector": (1,), "rays": (55,), "grid": (5, 5, 2), "hazards": (2, 4)}
        assert batch.obs["grid"].any(axis=(1, 2, 3)).sum() >= 3
        assert batch.action_mask.all()
        hub.send({"forage": Actions(discrete=[[DASH, 0]] * AGENTS)})
        assert not hub.receive(timeout=60)["forage"].action_mask[:, DASH].any()


@pytest.mark.parametrize("options", [{"parameters": {"camera": 1}}, {"args": ["camera"]}])
def test_in_the_camera_variant_each_agent_sees_itself_from_the_start(forage, options):
    with tickbridge.launch(forage, startup_timeout=170, **options) as hub:
        frames = hub.receive(timeout=60)["forage_camera"].obs["camera"]
        assert frames.shape == (AGENTS, 36, 36, 3)
        assert (frames[:, 27, 18] == (255, 222, 115)).all()
        assert len({frame.tobytes() for frame in frames}) == AGENTS
