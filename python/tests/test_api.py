"""What help and a type checker see."""

import inspect
import re
import subprocess
import sys
from pathlib import Path

import numpy as np

import mrfopt


def keywords(call):
    return {name for name, each in inspect.signature(call).parameters.items() if each.kind is each.KEYWORD_ONLY}


def test_the_signatures_have_every_option_of_the_command():
    usage = subprocess.run(["mrfopt", "solve", "--help"], capture_output=True, text=True, check=True).stdout
    flags = {flag.replace("-", "_") for flag in re.findall(r"^ +(?:-\w, )?--([\w-]+)", usage, re.MULTILINE)}
    about_files = {"help", "output", "json", "resume", "restart", "shard", "receipt", "solution"}
    arrays = keywords(mrfopt.score) - {"evidence"}
    assert keywords(mrfopt.solve_batch) - arrays == flags - about_files | {"initial_edges", "progress"}
    assert keywords(mrfopt.solve) == keywords(mrfopt.solve_batch) - {"initial_previous"}
    assert [name for name in keywords(mrfopt.solve) if not re.search(rf"\b{name}[,:]", mrfopt.solve.__doc__)] == []


def test_the_command_has_the_version_of_the_package():
    assert subprocess.check_output(["mrfopt", "--version"], text=True).split()[-1] == mrfopt.__version__


def test_mypy_takes_right_calls_and_refuses_wrong_ones(tmp_path):
    right = [
        "import mrfopt, numpy as np",
        "r = mrfopt.solve(unary=np.eye(2), pairs={(0, 1)}, table=[[0, 1], [1, 0]], max_degree=1, in_cost=[[0], [4, 0]], gap='1%')",
        "mrfopt.score({'unary': np.eye(2)}, r) + mrfopt.solve_batch('p.jsonl', initial=[r, None], time_limit=0.5)[0].chosen.sum()",
    ]
    wrong = ["mrfopt.solve(best='3')", "mrfopt.solve_batch(time_limit=[1])", "mrfopt.score(grid=4.5)"]
    command = [sys.executable, "-m", "mypy", "--config-file=", "--cache-dir", tmp_path, "-c", "\n".join(right + wrong)]
    report = subprocess.run(command, cwd=Path(mrfopt.__file__).parents[1], capture_output=True, text=True, check=False).stdout
    assert re.findall(r":(\d+): error", report) == ["4", "5", "6"], report


def test_chosen_has_the_rows_of_the_edges(tmp_path):
    pairs = np.array([[0, 1], [-1, -1], [2, 1], [0, 3], [2, 3], [-1, -1]])
    problem = dict(unary=np.zeros((4, 1)), pairs=pairs, table=[[-1]], weights=[1, 0, 2, 2, 1, 0], max_degree=1)
    result = mrfopt.solve(problem)
    assert result.chosen.tolist() == [2, 3] and np.array_equal(pairs[result.chosen], result.edges)
    assert mrfopt.solve(unary=[[np.inf]]).chosen.size == 0
    np.savez(tmp_path / "p.npz", **problem | dict(unary=np.zeros((2, 4, 1)), max_degree=[[1], [2]]))
    subprocess.run(["mrfopt", "solve", tmp_path / "p.npz", "-o", tmp_path / "r.npz"], check=True)
    with np.load(tmp_path / "r.npz") as results:
        assert results["chosen"].tolist() == [[2, 3, -1, -1], [0, 2, 3, 4]]


def test_a_keyword_overrides_the_dict_even_with_the_default_value():
    problem = dict(unary=[[0, 1], [1, 0]], table=[[0, 1], [1, 0]], fixed=True, method="bp")
    assert mrfopt.solve(problem).method == "bp"
    assert mrfopt.solve(problem, method="auto").method == "exact"
