"""What goes in and what comes out."""

import itertools
import json
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse

import mrfopt

ROOT = Path(__file__).resolve().parents[2]
FRAMES = ROOT / "examples/frames.jsonl"


def frame(seed, nodes=4, labels=3):
    random = np.random.default_rng(seed)
    return dict(
        unary=random.integers(0, 9, (nodes, labels)),
        weights=np.triu(random.integers(0, 4, (nodes, nodes)), 1),
        table=random.integers(-4, 2, (labels, labels)),
        max_degree=1,
    )


def enumerate_optimum(unary, weights, table, max_degree):
    pairs = np.argwhere(weights)
    graphs = [
        pairs[list(chosen)]
        for size in range(len(pairs) + 1)
        for chosen in itertools.combinations(range(len(pairs)), size)
        if np.bincount(pairs[list(chosen)].ravel(), minlength=1).max() <= max_degree
    ]
    return min(
        unary[range(len(unary)), y].sum() + sum(weights[i, j] * table[y[i], y[j]] for i, j in graph)
        for y in itertools.product(range(len(table)), repeat=len(unary))
        for graph in graphs
    )


def test_a_batch_of_any_sizes_equals_enumeration():
    frames = [frame(seed, nodes=seed % 5) for seed in range(20)]
    results = mrfopt.solve_batch(iter(frames), jobs=2)
    for problem, result in zip(frames, results, strict=True):
        assert (result.status, result.id, result.error) == ("optimal", None, "")
        assert result.labels.shape == (len(problem["unary"]),) and result.edges.shape[1:] == (2,)
        assert result.energy == (enumerate_optimum(**problem) if len(result.labels) else 0)
        assert result.energy == mrfopt.score(problem, result.labels, result.edges) == mrfopt.solve(**problem).energy
        assert type(result.energy) is float
    assert mrfopt.solve_batch([]) == []


class Wrapped:
    def __init__(self, array):
        self.array = array

    def __array__(self, dtype=None, copy=None):
        return self.array


class Tensor(Wrapped):
    """Like one of PyTorch, it must be detached first."""

    dtype = "float32"

    def __array__(self, dtype=None, copy=None):
        raise RuntimeError("it has a gradient")

    def detach(self):
        return self

    def cpu(self):
        return self.array


@pytest.mark.parametrize("nodes", [5, 30_000])
@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "g", ">f8", ">i2", "i1", "u1", "i4", "q", "u8", "O"])
def test_any_type_and_memory_order(dtype, nodes):
    unary = np.random.default_rng(0).integers(0, 100, (nodes, 3))
    labels = np.arange(nodes) % 3
    typed = unary.astype(dtype)
    before = typed.copy()
    layouts = [typed, np.asfortranarray(typed), np.repeat(typed, 2, axis=1)[:, ::2], typed[::-1].copy()[::-1]]
    for given in [*layouts, Wrapped(typed), Tensor(typed), typed.tolist()]:
        assert mrfopt.score(unary=given, labels=labels) == unary[range(nodes), labels].sum()
    assert np.array_equal(typed, before)


def test_learned_costs_inside_lists():
    birth, rows = Tensor(np.array(4.0)), [Tensor(np.array([0.0, -9.0])), Tensor(np.array([0.0, -8.0]))]
    result = mrfopt.solve(unary=rows, table=np.ones((2, 2)), ports=["out", "in"], in_cost=[[0], [birth, 0]], out_cost=(birth, 0))
    assert (result.energy, result.edges.tolist()) == (-8, [[0, 1]])


@pytest.mark.parametrize("form", [scipy.sparse.csr_array, scipy.sparse.csc_matrix, scipy.sparse.coo_array, scipy.sparse.dok_array])
def test_sparse_weights_mean_what_dense_ones_do(form):
    problem = frame(1, nodes=9)
    upper, problem["table"] = problem["weights"], problem["table"] + problem["table"].T
    for weights in (upper, upper.T, upper + upper.T + np.eye(9)):
        dense, sparse = mrfopt.solve(problem, weights=weights), mrfopt.solve(problem, weights=form(weights))
        assert len(dense.edges) > 0 and dense.energy == sparse.energy and np.array_equal(dense.edges, sparse.edges)
    with pytest.raises(ValueError, match="not the transpose"):
        mrfopt.solve(problem, weights=form(upper + 2 * upper.T))
    with pytest.raises(ValueError, match=r"weights: the shape is \(8, 8\)"):
        mrfopt.solve(problem, weights=form(upper[1:, 1:]))


def test_a_large_sparse_matrix_stays_sparse_and_sums_its_repeats():
    nodes = 200_000
    weights = scipy.sparse.coo_array(([1, 2, 4], ([nodes - 1, 0, 0], [7, 1, 1])), shape=(nodes, nodes))
    problem = dict(unary=np.zeros((nodes, 1)), table=[[-1]], weights=weights, max_degree=1)
    assert mrfopt.score(problem, np.zeros(nodes), [[0, 1], [7, nodes - 1]]) == -7
    with pytest.raises(ValueError, match="list the candidates in pairs"):
        mrfopt.solve(problem | dict(weights=None))


def test_ports_with_ragged_rows():
    result = mrfopt.solve(
        unary=[[0, -2, -1], [0, -3, 1], [0, -2, 2]],
        pairs=[[0, 1], [0, 2]],
        ports=("out", "in"),
        table=np.ones((3, 3)),
        weights=[0.5, 0.25],
        in_cost=[[0], [4, 0], [4, 0]],
        in_weight=[0, 1, 1],
        out_cost=[[0], [4, 0], [np.inf, np.inf, 0]],
        out_weight=[1, 0, 0],
    )
    assert (result.energy, result.labels.tolist(), result.edges.tolist()) == (-5.25, [2, 1, 1], [[0, 1], [0, 2]])


def test_labels_have_the_shape_of_the_grid():
    unary = np.random.default_rng(0).random((2, 3, 4, 5))
    image = dict(table=1 - np.eye(5), weights=0)
    assert np.array_equal(mrfopt.solve(image, unary=unary, grid=6).labels, unary.argmin(-1))
    assert np.array_equal([result.labels for result in mrfopt.solve_batch(image, unary=unary, grid=8)], unary.argmin(-1))
    with pytest.raises(ValueError, match=r"the labels have the shape \(4, 3\)"):
        mrfopt.score(image, unary[0].argmin(-1).T, unary=unary[0], grid=4)


def test_frames_share_the_keywords_that_they_lack():
    pair = dict(unary=[[0], [0]])
    results = mrfopt.solve_batch([pair, {**pair, "max_degree": 0, "id": "é"}, {"unary": [], "id": 2**60}], table=[[-1]], max_degree=1)
    assert [(result.id, result.energy) for result in results] == [(None, -1), ("é", 0), (2**60, 0)]


def test_sets_iterators_paths_and_durations_serve_as_arrays():
    problem = dict(unary=np.zeros((3, 1)), table=[[-1]], max_degree=2)
    for pairs in ({(0, 1), (1, 2)}, zip([0, 1], [1, 2], strict=True)):
        result = mrfopt.solve(problem, pairs=pairs, id=Path("a.png"), time_limit=timedelta(seconds=5))
        assert (result.id, result.energy, mrfopt.score(problem, result)) == ("a.png", -2, -2)
    assert repr(result).startswith("Result(id='a.png', status='optimal'")
    assert "None" not in repr(result)


def test_no_answer_is_a_status_and_forbidden_is_inf():
    result = mrfopt.solve(unary=[[np.inf]])
    assert (result.status, result.energy, result.lower_bound, result.labels.size) == ("infeasible", np.inf, np.inf, 0)
    assert mrfopt.score(unary=[[np.inf, 1]], labels=[0]) == np.inf


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (dict(unary=np.full((4, 3), np.nan)), r"unary\[0\]\[0\]: NaN"),
        (dict(unary=np.ones((4, 3), complex)), "unary: its dtype '<c16' is not supported"),
        (dict(unary=[[1, 2], [3]]), "unary: it is not an array"),
        (dict(unary=[[1, None]]), "unary: it holds None"),
        (dict(pairs=[{"i": 0, "j": 1}]), "pairs: it holds a dict.*JSON"),
        (dict(pairs=[[0, 1, 2], [1, 2, 3]]), r"write pairs\.T"),
        (dict(weights=np.triu(np.full((4, 4), -np.inf))), r"^weights, for nodes 0 and 1: -Inf is not"),
        (dict(unary=np.ma.masked_equal(np.eye(4, 3), 1)), "masked entries"),
        (dict(unary=np.ones((2, 4, 3))), "call solve_batch"),
        (dict(timelimit=3), 'unknown array "timelimit".*time_limit'),
        (dict(time_limit=-1), "time_limit is .* expected a time"),
        (dict(gap=[0.1]), "takes one value"),
        (dict(jobs=-1), "jobs must be"),
        (dict(method="magic"), "exact"),
        (dict(start_seed=3), "^start_seed needs the method cccp"),
    ],
)
def test_errors_have_the_solvers_message(change, message):
    with pytest.raises(mrfopt.ProblemError, match=message):
        mrfopt.solve(frame(0), **change)
    assert mrfopt.solve(frame(0)).status == "optimal"


def test_a_bad_frame_keeps_the_other_results():
    with pytest.raises(mrfopt.ProblemError, match=r"^problem 1: max_degree: -1") as caught:
        mrfopt.solve_batch([frame(0), {**frame(1), "max_degree": -1}, frame(2)])
    assert [result.status for result in caught.value.results] == ["optimal", "error", "optimal"]
    with pytest.raises(TypeError, match="dict of arrays"):
        mrfopt.solve_batch([np.ones((2, 2))])
    with pytest.raises(ValueError, match="more than 1 edges"):
        mrfopt.score(frame(0), [0, 0, 0, 0], [[0, 1], [0, 2]], weights=1)


def test_options_reach_the_solver_and_do_not_stick(caplog):
    assert mrfopt.solve(frame(0), method="dual", gap="1%", time_limit=np.inf, verbose=True).method == "dual"
    assert "engine" in caplog.text
    assert mrfopt.solve(frame(0)).method != "dual"
    mrfopt.close()
    backends = {backend.name: backend for backend in mrfopt.backends()}
    assert backends["native"].solves == ["QP"] and backends["highs"].found
    assert mrfopt.solve(frame(0), method="lp-m", backend="highs", backend_option={"solver": "ipm"}).backend == "highs"
    with pytest.raises(ValueError, match="magic"):
        mrfopt.solve(frame(0), method="lp-m", backend="highs", backend_option={"magic": 1})


def test_files(tmp_path, monkeypatch):
    solved = [(result.id, result.energy) for result in mrfopt.solve_batch(FRAMES)]
    assert len(solved) == 3 and solved == [(result.id, result.energy) for result in mrfopt.solve_batch(mrfopt.read(FRAMES))]
    model = ROOT / "examples/weather.uai"
    assert mrfopt.solve(model).energy == mrfopt.solve(mrfopt.read(model)[0]).energy > mrfopt.solve(model, evidence="none").energy

    monkeypatch.chdir(tmp_path)  # which the worker does not follow
    np.savez("frame.npz", **frame(0))
    with np.load("frame.npz") as archive:
        assert mrfopt.solve("frame.npz").energy == mrfopt.solve(archive).energy
    Path("factor.json").write_text(json.dumps({"unary": [[0, 1]], "factors": [{"scope": [0], "cost": [5, 2]}]}))
    assert mrfopt.score("factor.json", [1]) == mrfopt.solve(mrfopt.read("factor.json")[0]).energy == 3
    for call, message in [
        (lambda: mrfopt.read("absent.json"), "no such file"),
        (lambda: mrfopt.solve(FRAMES), "call solve_batch"),
        (lambda: mrfopt.solve("frame.npz", max_degree=2), "takes no arrays"),
    ]:
        with pytest.raises(mrfopt.ProblemError, match=message):
            call()


def test_arrays_mean_what_they_do_in_an_archive(tmp_path):
    """Every case of the .npz reader's tests is read as the file is, or fails as it does."""
    subprocess.run([sys.executable, ROOT / "mrf/npz/testdata/write.py"], cwd=tmp_path, check=True)
    cases = sorted(tmp_path.glob("*.npz"))
    assert len(cases) > 100
    for path in cases:
        if path.stem in ("object", "all-pairs"):
            continue
        with np.load(path) as archive:
            if path.with_suffix(".error").exists():
                with pytest.raises(mrfopt.ProblemError) as caught:
                    mrfopt.solve_batch(archive)
                assert path.with_suffix(".error").read_text() in str(caught.value)
            else:
                energies = [result.energy for result in mrfopt.solve_batch(path.with_suffix(".jsonl"))]
                assert [result.energy for result in mrfopt.solve_batch(archive)] == pytest.approx(energies)
