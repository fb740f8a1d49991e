"""The examples reach the answers that they are there to show."""

import re
import runpy
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    def output_of(name, *arguments):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(EXAMPLES / name))
        return capsys.readouterr().out

    return output_of


@pytest.mark.parametrize("name", ["hinge_loss.py", "segmentation.py"])
def test_the_graph_improves_accuracy(run, name):
    alone, together = map(int, re.findall(r"(\d+)%", run(name)))
    assert together >= alone + 5
