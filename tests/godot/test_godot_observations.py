"""What agents and sensors write, and the actions that they get."""

import json

import numpy as np
import pytest

from godot.stage_tools import node, observations, probe, watch
from tickbridge import Actions, BridgeError
from tickbridge.bridge.specs import SensorSpec


def test_a_standalone_writer_takes_every_kind_of_value(play_alone):
    output = play_alone([node("writers", "W")])
    results = json.loads(output.split("writers ")[1].splitlines()[0])
    assert results["typed"] == [0.5, -3, 1, *range(1, 10), 0, 1, 0, 0, 10, 1, -1337, -1337]
    assert results["untyped"] == [[2, 3, 4, 5, 6.5], 6]
    assert results["placed"] == [[-1, 5, 6, -1, -1, -1, 7, -1], 3]
    assert results["bytes"] == pytest.approx([1, 0, 0.4, 0.2])


def test_sensors_follow_the_vector_in_tree_order_without_those_of_an_inner_agent(launch):
    inner = probe("B", behavior="inner", children=[node("cells", "inner_cells")])
    eye = node("pixels", "Öga", children=[node("cells", "below", stack=2)])
    hub = launch([probe("A", children=[eye, inner, node("cells", "after")])])
    hub.receive(timeout=30)
    assert hub.behaviors["probe"].sensors == (
        SensorSpec("vector", (4,)),
        SensorSpec("Öga", (1, 1, 3), dtype="uint8", kind="image"),
        SensorSpec("below", (2, 3, 4), stack=2),
        SensorSpec("after", (2, 3, 2)),
    )


def test_stacks_are_oldest_first_and_start_each_episode_as_zeros(launch):
    agent = probe("B", vector_stack=2, max_steps=3, children=[node("cells", "grid", stack=2)])
    seen = observations(launch([agent]), "probe", 4)
    assert seen[2]["vector"].tolist() == [[1, 1, 0, 1, 1, 2, 0, 2]]
    assert seen[3]["vector"].tolist() == [[0, 0, 0, 0, 1, 3, 1, 3]]
    expected = np.zeros((1, 2, 3, 4))
    expected[0, 1, 2] = [2, 0, 3, 0]
    np.testing.assert_array_equal(seen[2]["grid"], expected)


def test_sensors_prepare_together_once_a_task_and_hear_of_new_episodes(launch):
    eye = [node("pixels", "eye")]
    agents = [probe("A", children=eye, max_steps=2), probe("B", children=eye, decision_period=2)]
    hub = launch(agents, {"prepare@0": 'bridge.report_stat("prepared", 1)'})
    seen = [each["eye"].reshape(-1, 3).tolist() for each in observations(hub, "probe", 3)]
    assert seen == [[[2, 0, 1], [2, 1, 1]], [[1, 0, 1]], [[2, 0, 2], [2, 1, 1]]]
    assert hub.stats["prepared"].count == 1


def test_a_sensor_may_free_an_agent_and_a_freed_sensor_reads_zero(launch):
    agents = [
        probe(name, children=[node("pixels", "eye"), node("cells", "grid")]) for name in "ABC"
    ]
    cues = {"prepare@1": 'node("B").free()', 1: 'node("A").get_node("grid").free()'}
    seen = observations(launch(agents, cues), "probe", 3)[2]
    assert seen["vector"][:, 0].tolist() == [0, 2]
    assert seen["grid"].sum(axis=(1, 2, 3)).tolist() == [0, 3]


def test_mixed_actions_arrive_row_for_row_and_kept_arrays_do_not_change(launch):
    hub = launch([node("echo", "A"), node("vandal", "B"), node("echo", "C"), node("echo", "D")])
    hub.receive(timeout=30)
    continuous = [[1, 2], [3, 4], [5, 6], [7, 8]]
    hub.send({"echo": Actions(continuous=continuous, discrete=[[0, 1], [1, 1], [1, 2], [2, 3]])})
    batch = hub.receive(timeout=30)["echo"]
    assert batch.obs["vector"].tolist() == [[1, 2, 0, 1], [0, 0, 0, 0], [5, 6, 1, 2], [7, 8, 2, 3]]
    assert np.argwhere(~batch.action_mask).tolist() == [[0, 4], [1, 3], [2, 5], [3, 6]]


def test_the_hub_can_hand_single_rows_to_the_heuristic(launch):
    hub = launch([node("echo", "A"), node("echo", "B")])
    hub.receive(timeout=30)
    actions = Actions([[1, 2], [3, 4]], [[1, 1], [1, 1]], heuristic=[False, True])
    hub.send({"echo": actions})
    vector = hub.receive(timeout=30)["echo"].obs["vector"]
    assert vector.tolist() == [[1, 2, 1, 1], [0, 0.25, 2, 0]]


def test_too_many_values_are_cut_and_too_few_padded_with_one_warning_each(launch, caplog):
    agents = [probe("B", behavior="cut", vector_size=2), probe("C", behavior="pad", vector_size=6)]
    hub = launch(agents)
    assert observations(hub, "cut", 2)[1]["vector"].tolist() == [[1, 1]]
    assert observations(hub, "pad", 1)[0]["vector"].tolist() == [[2, 2, 0, 2, 0, 0]]
    cut, padded = (record.getMessage() for record in caplog.records)
    assert all(part in cut for part in ["'cut'", "'vector'", "4 values", "size is 2"])
    assert all(part in padded for part in ["'pad'", "'vector'", "4 values", "size is 6"])


def test_a_writer_kept_past_its_call_writes_nothing_and_warns(launch, caplog):
    hub = launch([probe("B")], {1: 'node("B").kept_writer.set_at(0, 99)'})
    assert watch(hub, until=4)["B"].ticks == list(range(5))
    assert caplog.text.count("used after the call") == 1


@pytest.mark.parametrize(
    ("agent", "cues", "words"),
    [
        (
            probe("A", vector_size=5, extra=[0]),
            {1: 'node("A").set("extra", [NAN])'},
            "'probe'.*/root/Main/A.*'vector'.*NaN.*index 4",
        ),
        (probe("A"), {1: 'node("A").add_reward(INF)'}, "'probe'.*/root/Main/A.*reward"),
        (
            probe("A", discrete_branches=[2]),
            {"A.mask@1": 'node("A").forbid_action(0, 2)'},
            r"/root/Main/A.*forbid_action\(0, 2\)",
        ),
        (
            probe("A", discrete_branches=[2]),
            {1: 'node("A").forbid_action(0, 1)'},
            "Call it from _mask_actions",
        ),
        (probe("A", vector_size=-1), {}, "/root/Main/A.*`vector_size` is -1"),
    ],
    ids=["nan", "reward", "choice", "mask time", "size"],
)
def test_a_mistake_ends_the_run_and_says_where_it_is(launch, agent, cues, words):
    with pytest.raises(BridgeError, match=words):
        watch(launch([agent], cues), until=4)


def test_agents_of_a_behavior_that_disagree_are_both_named(launch):
    with pytest.raises(BridgeError) as caught:
        watch(launch([probe("A"), probe("B", vector_size=5)]), until=2)
    assert "/root/Main/A" in str(caught.value)
    assert "/root/Main/B" in str(caught.value)
