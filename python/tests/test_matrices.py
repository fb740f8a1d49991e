"""Zeros and infinities in matrices of all pairs, and what else a tracker brings."""

import itertools

import numpy as np
import pytest
from scipy.sparse import coo_array, csr_array

import mrfopt

INF = np.inf
ENDS = dict(table=[[1]], ports=["out", "in"], in_cost=[4, 0], out_cost=[4, 0])
TWO = dict(ENDS, unary=np.zeros((2, 1)))
UNEQUAL = dict(unary=[[0, 1], [0, 1]], table=[[INF, 0], [0, INF]])


def stored(nodes, *entries):
    rows, columns, values = zip(*entries, strict=True)
    return coo_array((values, (rows, columns)), shape=(nodes, nodes))


@pytest.mark.parametrize(
    ("problem", "energy", "edges"),
    [
        (dict(TWO, weights=stored(2, (0, 1, 0.0))), 8, [[0, 1]]),
        (dict(TWO, weights=stored(2, (1, 0, 0.0)).tocsc()), 8, [[1, 0]]),
        (dict(TWO, weights=stored(2, (0, 1, INF), (1, 0, 0))), 8, [[1, 0]]),
        (dict(TWO, weights=stored(2, (0, 1, INF))), 16, []),
        (dict(TWO, weights=csr_array((2, 2))), 16, []),
        (dict(TWO, weights=csr_array((2, 2)), required=[[0, 0], [1, 0]]), 8, [[1, 0]]),
        (dict(TWO, weights=stored(2, (0, 1, 1)), table=None, pairwise=np.zeros((2, 2, 1, 1))), 8, [[0, 1]]),
        (dict(TWO, table=[[0]]), 8, [[0, 1]]),
        (dict(TWO, weights=0), 8, [[0, 1]]),
        (dict(TWO, table=[[0]], weights=[[0, 0], [1, 0]]), 8, [[1, 0]]),
        (dict(TWO, weights=np.zeros((2, 2), bool)), 16, []),
        (dict(TWO, weights=[[INF, INF], [3, INF]]), 11, [[1, 0]]),
        (dict(TWO, weights=np.full((2, 2), INF)), 16, []),
        (dict(TWO, required=[[0, 0], [1, 0]]), 9, [[1, 0]]),
        (dict(TWO, weights=np.zeros((2, 2)), in_cost=[0, 1], out_cost=[0, 0]), 0, []),
        (dict(TWO, weights=[[0, INF], [INF, 0]], required=[[0, 1], [0, 0]]), INF, []),
        (dict(ENDS, unary=np.zeros((3, 1)), weights=[[INF, 0, 1], [INF, INF, INF], [INF, INF, INF]]), 16, [[0, 1]]),
        (dict(UNEQUAL, weights=np.zeros((2, 2)), fixed=[[0, 1], [0, 0]]), 1, []),
        (dict(UNEQUAL, weights=csr_array((2, 2)), fixed=stored(2, (1, 0, True))), 1, []),
        (dict(UNEQUAL, weights=stored(2, (0, 1, 0)), fixed=True), 1, []),
        (dict(UNEQUAL, weights=0, fixed=True), 1, []),
        (dict(UNEQUAL, weights=0, grid=4, unary=[UNEQUAL["unary"]]), 1, []),
        (dict(UNEQUAL, weights=np.zeros((2, 2), bool), fixed=True), 0, []),
        (dict(UNEQUAL, weights=np.zeros((2, 2)), max_degree=1), 0, []),
        (dict(UNEQUAL, table=-np.eye(2), weights=[[0, INF], [0, 0]], max_degree=1), 0, []),
    ],
)
def test_a_matrix_means_what_its_author_meant(problem, energy, edges):
    result = mrfopt.solve(problem)
    assert (result.energy, result.edges.tolist()) == (energy, edges)


@pytest.mark.parametrize(
    ("problem", "message"),
    [
        (dict(TWO, weights=np.zeros((2, 2))), r"the zero at \[0, 1\] could mean no pair, or a link that costs nothing"),
        (dict(TWO, weights=[[0, INF], [0, 0]]), r"the zero at \[1, 0\]"),
        (dict(TWO, table=None, pairwise=np.zeros((2, 2, 1, 1))), "could mean no pair"),
        (dict(TWO, table=None, tables=[[[0]], [[1]]], table_index=np.zeros((2, 2))), "could mean no pair"),
        (dict(UNEQUAL, weights=np.zeros((2, 2)), fixed=True), "could mean no pair, or a pair that keeps only the infinite costs"),
        (dict(UNEQUAL, weights=np.zeros((2, 2)), required=True, max_degree=1), "could mean no pair"),
        (dict(TWO, weights=[[0, 1], [0, 0]], required=[[0, 0], [1, 0]]), r"required marks \[1, 0\]"),
        (dict(TWO, weights=stored(2, (0, 1, 1), (1, 0, 0))), "not the transpose"),
        (dict(UNEQUAL, weights=[[0, 1], [INF, 0]], max_degree=1), "not the transpose"),
        (dict(UNEQUAL, weights=[[0, INF], [0, 0]], fixed=True), "inf on a fixed pair"),
        (dict(UNEQUAL, weights=INF, grid=4, unary=[UNEQUAL["unary"]]), "inf on a fixed pair"),
        (dict(TWO, weights=csr_array((2, 2)), required=[[0, np.nan], [0, 0]]), "required: NaN, for nodes 0 and 1, is neither"),
        (dict(UNEQUAL, pairs=[[0, 1]], fixed=[np.nan]), "fixed: NaN"),
        (dict(UNEQUAL, fixed=0.5), "fixed: 0.5"),
        (dict(UNEQUAL, fixed=np.nan, grid=4, unary=[UNEQUAL["unary"]]), "fixed: "),
    ],
)
def test_what_has_two_readings_is_refused(problem, message):
    with pytest.raises(mrfopt.ProblemError, match=message):
        mrfopt.solve(problem)


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "lil", "bsr", "dia"])
def test_zeros_that_may_be_padding_are_never_guessed(form):
    weights = stored(4, (0, 2, 1.0), (1, 3, 0.0))
    weights = weights.tobsr(blocksize=(2, 2)) if form == "bsr" else weights.asformat(form)
    if form in ("bsr", "dia"):
        with pytest.raises(mrfopt.ProblemError, match="could mean no pair"):
            mrfopt.solve(ENDS, unary=np.zeros((4, 1)), weights=weights)
    else:
        assert mrfopt.solve(ENDS, unary=np.zeros((4, 1)), weights=weights).edges.tolist() == [[0, 2], [1, 3]]
    assert mrfopt.solve(unary=np.zeros((4, 1)), table=[[-1]], weights=weights, max_degree=1).edges.tolist() == [[0, 2]]


@pytest.mark.parametrize("problem", [dict(unary=np.zeros((300, 300, 2)), grid=8), dict(unary=np.zeros((2000, 2)), max_degree=1)])
def test_implied_pairs_are_refused_before_they_pass_the_memory_limit(problem):
    with pytest.raises(mrfopt.ProblemError, match="solving the problem needs about"):
        mrfopt.solve(problem, table=np.eye(2), memory_limit="5MB")


def test_a_matrix_that_is_accepted_has_the_optimum_of_both_readings_of_its_zeros():
    accepted = 0
    for seed in range(600):
        random = np.random.default_rng(seed)
        weights = np.triu(random.choice([0, 1, 1, 2], (3, 3)), 1)
        table = random.choice([-2, 0, 1, 1, INF], (2, 2))
        problem = dict(unary=random.integers(0, 4, (3, 2)), table=table, fixed=seed % 4 == 0, ports=["out", "in"])
        for name in ("in_cost", "out_cost"):
            problem[name] = random.choice([0, 1, 1, INF], (3, 1, 2)).cumsum(-1) * [1, random.choice([0.2, 1])]
        try:
            energy = mrfopt.solve(problem, weights=weights).energy
        except mrfopt.ProblemError as error:
            assert "could mean no pair" in str(error)
            continue
        accepted += np.count_nonzero(weights) < 3
        for pairs in (np.argwhere(weights), np.array(list(itertools.combinations(range(3), 2)))):
            assert mrfopt.solve(problem, pairs=pairs, weights=weights[tuple(pairs.T)]).energy == pytest.approx(energy)
    assert accepted > 100


def test_own_degree_costs_depths_and_infinite_weights_survive_files(tmp_path):
    problem = dict(ENDS, unary=np.zeros((3, 1)), pairs=[[0, 1], [0, 2], [1, 2]], weights=[1, 1, INF], positions=np.eye(3))
    problem |= dict(out_cost=[[[9, 5, 0.5]], [[2, 0]], [[3]]], in_weight=[0, INF, 1])
    np.savez(tmp_path / "p.npz", **problem | dict(out_cost=[[[9, 5, 0.5]], [[2, 0, INF]], [[3, INF, INF]]]))
    (read,) = mrfopt.read(tmp_path / "p.npz")
    assert np.array_equal(read["positions"], np.eye(3))
    for form in (problem, read, tmp_path / "p.npz"):
        assert mrfopt.solve(form).energy == mrfopt.solve(form, method="milp").energy == 7.5
        assert mrfopt.score(form, [0, 0, 0], [[0, 1], [1, 2]]) == mrfopt.score(form, [0, 0, 0], [[0, 2]]) == INF
