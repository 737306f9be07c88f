"""TickAgent and the ObservationWriter, against the real hub."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tickbridge
from tickbridge import BridgeError
from tickbridge.cli.main import main
from tickbridge.running.launcher import open_hub
from tickbridge.running.run_spec import RunSpec
from unity.programs import program
from unity.stepping import TIMEOUT, answer, step, step_until

NUMBER, TICK, EPISODE, SUM = range(4)


def column(rows, index):
    return rows.obs["vector"][:, index].tolist()


def test_a_tick_opens_before_the_games_scripts_and_closes_after_them(launch):
    hub = launch("A Probe logs=true endsEvery=2")
    for _ in range(3):
        step(hub, 1)
    hub.close()
    calls = [line for line in hub.output().splitlines() if line[:1].isdigit()]
    assert calls[:11] == [
        "0 Initialize 0",
        "0 OnEpisodeBegin 0",
        "0 CollectObservations 0",
        "0 OnActionReceived 0",
        "0 FixedUpdate 1",
        "1 CollectObservations 1",
        "1 OnActionReceived 1",
        "1 FixedUpdate 2",
        "2 CollectObservations 2",  # The last observation, after the clock's own FixedUpdate.
        "2 OnEpisodeBegin 2",
        "2 CollectObservations 2",
    ]


def test_the_schedule_is_kept_and_can_change_in_play(launch):
    hub = launch("A Probe DecisionPeriod=3 DecisionOffset=1")
    assert [column(step(hub), TICK) for _ in range(3)] == [[1], [4], [7]]
    hub.call("put", "A Probe DecisionPeriod=1 MaxSteps=5")
    ended = step_until(hub, lambda batch: len(batch.ended)).ended
    assert (ended.length.tolist(), ended.truncated.tolist()) == ([5], [True])


def test_the_schedule_in_a_scene_saved_with_the_former_field_names_is_read(launch):
    hub = launch("A Probe decisionPeriod=3 decisionOffset=1 maxSteps=2")
    assert [column(step(hub), TICK) for _ in range(2)] == [[1], [4]]
    assert step(hub).ended.length.tolist() == [2]


def test_a_subclass_may_name_its_fields_as_it_likes(play_alone):
    assert "serialized multiple times" not in play_alone("A Namesake")


def test_an_agent_decides_on_request(launch):
    hub = launch("A Probe number=1", "B Probe number=2 DecisionPeriod=0")
    assert column(step(hub), NUMBER) == [1]
    hub.call("get", "B Probe RequestDecision")
    assert sorted(len(step(hub)) for _ in range(4)) == [1, 1, 1, 2]


@pytest.mark.parametrize(
    "removal",
    [
        ("put", "A Probe enabled=false"),
        ("put", "A Object SetActive=false"),
        ("put", "A Probe vanishes=true"),
        ("destroy", "A"),
    ],
    ids=["disabled", "deactivated", "while observing", "destroyed"],
)
def test_an_agent_that_leaves_is_gone(launch, removal):
    hub = launch("A Probe number=1", "A CellSensor", "B Probe number=2", "B CellSensor")
    first = step(hub)
    hub.call(*removal)
    ended = step_until(hub, lambda batch: len(batch.ended)).ended
    assert (ended.agent_id.tolist(), ended.gone.tolist()) == ([first.agent_id[0]], [True])
    assert ended.truncated.tolist() == [False]
    assert column(step(hub), NUMBER) == [2]


def test_enabling_again_makes_a_new_agent_that_is_initialized_once(launch):
    hub = launch("A Probe logs=true")
    (old,) = step(hub).agent_id
    hub.call("put", "A Probe enabled=false enabled=true")
    again = step_until(hub, lambda batch: len(batch) and batch.agent_id[0] != old)
    assert (again.first.tolist(), column(again, EPISODE)) == ([True], [2])
    hub.close()
    assert hub.output().count("Initialize") == 1


def test_a_group_shares_its_rewards_and_its_end(launch):
    hub = launch(
        "A Probe team=1 group=3 paysGroup=true", "B Probe team=1 group=3", "C Probe team=2"
    )
    step(hub)
    batch = step(hub)
    assert (batch.team.tolist(), batch.group.tolist()) == ([1, 1, 2], [3, 3, 0])
    assert (batch.reward.tolist(), batch.group_reward.tolist()) == ([11, 11, 1], [10, 10, 0])
    hub.call("get", "B Probe EndGroupEpisode")
    ended = step_until(hub, lambda batch: len(batch.ended)).ended
    assert (ended.group.tolist(), ended.truncated.tolist()) == ([3, 3], [False, False])


def test_agents_and_failures_have_places_in_two_or_three_dimensions(launch):
    hub = launch(
        "A Probe",
        "A Object position=1,2,3",
        "flat BoxCollider2D",
        "flat Object position=4,5,6",
        "flat/B Probe",
    )
    events = []
    hub.on_event = events.append
    assert_array_equal(step(hub).place, [[1, 2, 3], [4, 5, np.nan]])
    hub.call("fail_check", "flat/B")
    step(hub)
    assert [(e.kind, e.text, e.source, e.position) for e in events] == [
        ("failed", "bad", "flat/B", (4, 5))
    ]


def test_a_stat_in_a_callback_counts_for_that_agents_episode(runtime):
    lines = ("clock Clock", "A Probe reports=true endsEvery=3", "B Probe")
    with open_hub(RunSpec(program("stage", runtime), args=lines), episode_stats=True) as hub:
        while not len(ended := (batches := hub.receive(TIMEOUT))["agent"].ended):
            answer(hub, batches)
        assert [stats["höhe"].count for stats in hub.stats_of(ended)] == [3]


def test_an_exception_in_any_script_reaches_a_hub_that_cannot_read_the_log(press_play):
    with tickbridge.listen(mode="lockstep") as hub:
        events = []
        hub.on_event = events.append
        press_play("A Probe throwsIn=FixedUpdate")
        step_until(hub, lambda _: events)
    event = events[0]
    assert (event.kind, event.source) == ("script_error", "Assets/Probe.cs:1")
    assert "trouble in FixedUpdate" in event.text
    assert not event.in_callback


def test_an_exception_in_a_callback_ends_a_command_with_status_1(runtime, capsys):
    game = ["--launch", program("stage", runtime), "--arg", "A Probe throwsIn=OnActionReceived"]
    assert main(["serve", *game, "--policy", "random", "--steps", "50"]) == 1
    assert "trouble in OnActionReceived" in capsys.readouterr().err


def test_many_agents_keep_their_own_rows(launch):
    hub = launch(*(f"A{number} Probe number={number}" for number in range(300)))
    assert column(step(hub), NUMBER) == list(range(300))


def test_the_bridge_outlives_a_scene(launch):
    hub = launch("A Probe number=1")
    step(hub)
    hub.call("unload")
    hub.call("put", "B Probe number=2")
    step_until(hub, lambda batch: column(batch, NUMBER) == [2])


def test_sensors_are_found_in_tree_order_but_not_past_an_inner_agent(launch):
    hub = launch(
        "A Probe",
        "A/z CellSensor sensorName=z",
        "A/z/deep CellSensor sensorName=deep",
        "A/a CellSensor sensorName=a",
        "A CellSensor",
        "A/off CellSensor sensorName=off enabled=false",
        "A/hidden CellSensor sensorName=hidden",
        "A/hidden Object SetActive=false",
        "A/inner Probe behavior=inner",
        "A/inner CellSensor sensorName=own",
    )
    seen = step(hub).obs
    assert list(seen) == ["vector", "CellSensor", "z", "deep", "a"]
    assert seen["deep"][0, :, :, 0].tolist() == [[0, 0, 0], [0, 0, 1]]
    assert [sensor.name for sensor in hub.behaviors["inner"].sensors] == ["vector", "own"]


def test_every_way_of_writing(launch):
    hub = launch("A Writer way=every vectorSize=21 vectorStack=2 continuousActions=1")
    frame = [1.5, 2, 1, 3, 4, 5, 6, 7, 0, 0, 0, 1, 0, 1, 0, 8, 9, 1, 0, 10, 11]
    assert step(hub).obs["vector"].tolist() == [[0] * 21 + frame]
    assert step(hub).obs["vector"].tolist() == [frame + frame]


@pytest.mark.parametrize(
    ("settings", "written", "warning"),
    [
        ("way=three vectorSize=2", [1, 2], "3 values were written, but its size is 2"),
        ("way=three vectorSize=4", [1, 2, 3, 0], "padded with zeros"),
        ("way=negative vectorSize=1", [0], "1 writes lay outside its shape"),
        ("way=three", None, "wrote 3 values, but the vector size is 0"),
    ],
)
def test_a_misfit_warns_once(launch, caplog, settings, written, warning):
    hub = launch(f"A Writer continuousActions=1 {settings}", "A CellSensor")
    seen = [step(hub).obs for _ in range(3)][-1]
    assert (seen["vector"][0].tolist() if "vector" in seen else None) == written
    assert caplog.text.count(warning) == 1


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["x/A Probe throwsIn=Initialize"], "x/A: .*trouble in Initialize"),
        (["x/A Probe throwsIn=OnEpisodeBegin"], "x/A: .*trouble in OnEpisodeBegin"),
        (["x/A Probe throwsIn=CollectObservations"], "x/A: .*trouble in CollectObservations"),
        (["x/A Probe throwsIn=OnActionReceived"], "x/A: .*trouble in OnActionReceived"),
        (["A Writer way=nan vectorSize=1 continuousActions=1"], "NaN"),
        (["A Probe discreteBranches=2,3 forbids=3"], r"\(1, 3\) lies outside .*\[2, 3\]"),
        (["A Probe discreteBranches=2,0"], "each branch a choice"),
        (["A Probe vectorStack=0"], "1 or more"),
        (["A Probe", "B Probe vectorStack=2"], "(?s)(?=.*A)(?=.*B).*agent"),
        (["A Probe", "A CellSensor", "A CellSensor+"], "CellSensor"),
        (["A Probe", "A TickGridSensor3D"], "at least one detectable tag"),
        (["A Probe", "A TickRaySensor2D detectableTags=a,"], "empty detectable tag"),
        (["A Probe", "A TickRaySensor3D detectableTags=wall,Fod"], "'Fod'.*Tags and Layers"),
        (["A Probe", "A TickGridSensor2D detectableTags=Wall"], "'Wall'.*Tags and Layers"),
        (["A Probe", "A TickRaySensor3D rayLength=0"], "length above 0"),
        (["A Probe", "A TickCameraSensor"], "needs a camera"),
        (["A Probe", "A TickRenderTextureSensor"], "needs a render texture"),
        (["A Lister entities=1 continuousActions=1", "A TickBufferSensor"], "4 values, and got 2"),
    ],
)
def test_a_mistake_ends_a_lockstep_run_with_its_cause(launch, lines, message):
    with pytest.raises(BridgeError, match=message) as raised:
        hub = launch(*lines)
        for _ in range(3):
            step(hub)
    assert "Uncaught" not in str(raised.value)


def test_with_no_hub_agents_use_their_heuristic_and_one_that_throws_stops_no_other(play_alone):
    output = play_alone("A Probe throwsIn=Heuristic", "B Probe logs=true")
    assert "Error: tickbridge: A: System.InvalidOperationException: trouble in Heuristic" in output
    assert "2 FixedUpdate 300" in output
    assert "CollectObservations" not in output


BUSY_SCENE = [
    "A Probe discreteBranches=2,3 forbids=1 endsEvery=7 vectorStack=2 reports=true",
    "A SphereCollider",
    "A CellSensor",
    "A TickRaySensor3D detectableTags=wall",
    "A TickRaySensor3D+ detectableTags=wall radius=0.5 sensorName=spheres",
    "A TickRaySensor2D detectableTags=wall",
    "A TickGridSensor3D detectableTags=wall",
    "A TickGridSensor2D detectableTags=wall",
    "A Camera",
    "A TickCameraSensor width=4 height=4",
    "A TickRenderTextureSensor source=4,4",
    "B Lister behavior=lister entities=3 continuousActions=1 MaxSteps=11",
    "B TickBufferSensor entitySize=2",
    "C Writer behavior=writer way=none continuousActions=1",
    "C CellSensor",
    "wall Object tag=wall position=0,0,3",
    "wall BoxCollider",
    "flat Object tag=wall position=0,3,0",
    "flat BoxCollider2D",
]


@pytest.mark.parametrize("litters", [False, True], ids=["clean", "the meter sees litter"])
def test_a_thousand_warm_exchanges_allocate_nothing(launch, litters):
    hub = launch(*BUSY_SCENE, f"meter Meter litters={litters}")
    for _ in range(1310):
        step(hub)
    allocated = hub.call("get", "meter Meter allocated")
    assert allocated >= 16 * 1000 if litters else allocated == 0
