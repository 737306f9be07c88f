"""Training on a GPU. These skip where there is none, as in CI."""

import pytest
import torch

import tickbridge

pytestmark = [
    pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device"),
    # Such as cuDNN's, when it must copy an LSTM's weights for every call.
    pytest.mark.filterwarnings("error::UserWarning"),
]


@pytest.mark.parametrize("task", ["mixed", "image", "buffer"])
def test_a_run_learns_and_resumes_on_the_cpu(task, world, train, serve, out):
    assert train(world(task), 8000, "--device=cuda") == 0
    assert train(world(task), 8500, "--resume") == 0
    assert serve(world(task), out / "quiz.onnx")["quiz"] > 0.9


@pytest.mark.parametrize("algo", ["ppo", "a2c", "reinforce"])
def test_a_run_of_the_cpu_goes_on_there(algo, world, train, serve, out):
    assert train(world("mixed"), 512, "--algo", algo) == 0
    assert train(world("mixed"), 20_000, "--resume", "--device=cuda") == 0
    assert serve(world("mixed"), out / "quiz.onnx")["quiz"] > 0.9


def test_a_seed_repeats_a_run(world, train, out):
    models = []
    for _ in range(2):
        assert train(world("image"), 2000, "--device=cuda", "--memory", "--overwrite") == 0
        models.append((out / "last/quiz.onnx").read_bytes())
    assert models[0] == models[1]


@pytest.mark.parametrize("sensor", ["grid", "buffer"])
def test_memory_curiosity_and_demonstrations_combine(sensor, hard_world, train, record, serve, out):
    game = hard_world("cue", sensor=sensor, delay=1)
    switches = ["--memory", "--curiosity", "--demos", record(game, 64), "--device=cuda"]
    assert train(game, 2000, *switches, "--hidden=16") == 0
    assert serve(game, out / "cue.tbpolicy")["cue"] > 0.95


def test_self_play_grows_stronger(hard_world, train, logged):
    # A GPU's rounding acts as another seed, and at 40,000 steps some seeds are still at 0.6.
    assert train(hard_world("crosses"), 60_000, "--self-play", "--device=cuda") == 0
    assert logged("self_play/score_against_heuristic")[-1] > 0.65


class Encoder(torch.nn.Linear):
    def forward(self, obs):
        return super().forward(obs["vector"]).tanh()


def test_an_encoder_of_ones_own_learns_through_lessons(world, serve, logged, out):
    torch.manual_seed(0)
    settings = {"rollout": 256, "horizon": 4, "minibatch": 128, "device": "cuda", "steps": 8000}
    lessons = [{"until": {"mean_return": 0.5}}, {}]
    tickbridge.train(world("mixed"), out, encoder=Encoder(1, 8), lessons=lessons, **settings)
    assert logged("run/lesson")[-1] == 2
    assert serve(world("mixed"), out / "quiz.tbpolicy")["quiz"] > 0.9
