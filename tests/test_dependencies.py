"""Uses of the required packages that the quick tests leave out. scripts/test-oldest runs these."""

import json
from xml.etree import ElementTree

import pytest
from PIL import Image

from export.networks import attention
from tickbridge.cli.main import main
from tickbridge.export import export_policy
from tickbridge.policy import load_policy


def test_an_attention_network_loads_and_exports(tmp_path):
    model, spec = attention()
    (tmp_path / "a.tbpolicy").write_bytes(export_policy(model, spec))  # which compares the two
    load_policy(tmp_path / "a.tbpolicy", spec)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Continuous actions, since numpy 1 makes a double of a float32 scalar's arithmetic."""
    out = tmp_path_factory.mktemp("run")
    (out / "settings.toml").write_text("steps = 6e4\n")
    assert main(["train", "sim:balance", f"--out={out}", f"--config={out}/settings.toml"]) == 0
    return out


def test_training_learns_draws_and_resumes(run, capsys):
    assert main(["train", "sim:balance", f"--out={run}", "--resume", "--steps=61000"]) == 0
    Image.open(run / "learning_curve.png").verify()

    def mean_return(policy):
        capsys.readouterr()
        flags = [f"--policy={policy}", "--episodes=24", "--json"]
        assert main(["serve", "--launch=sim:balance", *flags]) == 0
        return json.loads(capsys.readouterr().out)["behaviors"]["balance"]["mean_return"]

    assert mean_return(run / "balance.tbpolicy") > 3 * mean_return("random")


def test_a_playtest_writes_its_reports(run):
    (run / "plays.toml").write_text(
        'game = "sim:balance"\npolicy = "balance.onnx"\nepisodes = 12\n'
        "[expect.balance]\nmean_return = { min = 0 }\n"
    )
    reports = [f"--report={run}/report.html", f"--junit={run}/junit.xml"]
    assert main(["playtest", str(run / "plays.toml"), *reports]) == 0
    assert "<svg" in (run / "report.html").read_text("utf-8")
    assert ElementTree.parse(run / "junit.xml").find(".//testcase") is not None
