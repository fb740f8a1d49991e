"""Constraints, factors and conflicts."""

import itertools
import json
import subprocess

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import LinearConstraint

import mrfopt

PAIRS = np.array([[0, 1], [2, 1], [2, 3], [0, 3]])


def problem(seed):
    random = np.random.default_rng(seed)
    return dict(unary=random.normal(size=(4, 2)), pairs=PAIRS, pairwise=random.normal(size=(4, 2, 2)), max_degree=2)


def least(p, matrix, low, high):
    best = np.inf
    for labels, chosen in itertools.product(itertools.product([0, 1], repeat=4), itertools.product([0, 1], repeat=4)):
        y = np.array(labels)
        sums = matrix @ np.r_[np.eye(2)[y].ravel(), chosen]
        if np.all((low <= sums) & (sums <= high)):
            best = min(best, p["unary"][range(4), y].sum() + p["pairwise"][range(4), y[PAIRS[:, 0]], y[PAIRS[:, 1]]] @ chosen)
    return best


@pytest.mark.parametrize("seed", range(12))
def test_lists_and_matrices_equal_enumeration(seed):
    p, random = problem(seed), np.random.default_rng(seed)
    matrix, low, high = random.integers(-1, 3, (2, 12)) * (random.random((2, 12)) < 0.5), np.array([2, -np.inf]), np.array([3, 1])
    rows = [
        dict(labels=np.c_[np.argwhere(np.ones((4, 2))), row[:8]], edges=np.c_[PAIRS, row[8:]], min=lb, max=ub)
        for row, lb, ub in zip(matrix, low, high, strict=True)
    ]
    forms = [rows, LinearConstraint(sparse.csr_array(matrix), low, high), [rows[0], LinearConstraint(matrix[1], ub=1)]]
    want = pytest.approx(least(p, matrix, low, high))
    assert [mrfopt.solve(p, constraints=form).energy for form in forms] == [want] * 3
    assert [result.energy for result in mrfopt.solve_batch([p, p | dict(constraints=[])], constraints=forms[1])] == [
        want,
        mrfopt.solve(p).energy,
    ]


def test_a_matrix_over_all_pairs():
    row = np.r_[np.zeros(3), np.triu(np.ones((3, 3)), 1).ravel()]
    assert len(mrfopt.solve(unary=np.zeros((3, 1)), table=[[1]], max_degree=2, constraints=LinearConstraint(row, 2)).edges) == 2


def test_an_archive_holds_them_and_reads_back(tmp_path):
    p, rows = problem(0), [dict(name="three", edges=PAIRS.tolist(), min=3, max=3)]
    factors = [dict(scope=[0, 1, 2], cost=np.arange(8.0).reshape(2, 2, 2).tolist())]
    np.savez(tmp_path / "p.npz", **p, constraints=json.dumps(rows), factors=json.dumps(factors))
    (read,) = mrfopt.read(tmp_path / "p.npz")
    result = mrfopt.solve(read)
    assert len(result.edges) == 3 and read["constraints"][0]["name"] == "three"
    assert result.energy == pytest.approx(mrfopt.score(p, result) + np.array(factors[0]["cost"])[tuple(result.labels[:3])])
    assert mrfopt.score(read, result.labels, result.edges[:2]) == np.inf


def test_a_conflict_is_named(tmp_path):
    rows = [dict(labels=[[0, 0]], max=1), dict(name="both", edges=[[0, 1], [1, 2]], min=2)]
    p = problem(0) | dict(max_degree=1)
    conflict = mrfopt.solve(p, constraints=rows).conflict
    assert (conflict.nodes, conflict.constraints) == ([1], [1]) and '"both"' in conflict.reason
    np.savez(tmp_path / "p.npz", **p, constraints=json.dumps(rows))
    subprocess.run(["mrfopt", "solve", tmp_path / "p.npz", "-o", tmp_path / "r.npz"], check=True)
    with np.load(tmp_path / "r.npz") as saved:
        assert saved["conflict_nodes"].tolist() == [1] and saved["conflict_reason"] == conflict.reason


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        (dict(constraints=[dict(labels=[[9, 0]], max=1)]), r"constraints\[0\].labels\[0\]: node 9"),
        (dict(constraints=[dict(edges=[[0, 2]], max=1)]), r"constraints\[0\].edges\[0\]: no optional pair"),
        (dict(constraints=[dict(labels=[[0, 0]], max=np.nan)]), r"constraints\[0\].max: NaN"),
        (dict(constraints=LinearConstraint(np.ones((1, 9)), 1)), "9 columns; expected 8"),
        (dict(constraints=LinearConstraint([[1] * 8, [np.nan] * 8], 1)), r"constraints\[1\].*NaN"),
        (dict(constraints=[object()]), "is no dict"),
        (dict(constraints=[dict(labels=[[0, 0]], max=0)], method="qp"), "cannot honour constraints; use method auto"),
        (dict(factors=[dict(scope=[0, 1], cost=np.ones((2, 3)))]), r"factors\[0\].cost"),
    ],
)
def test_a_bad_row_is_named(keywords, message):
    with pytest.raises(mrfopt.ProblemError, match=message):
        mrfopt.solve(problem(0), **keywords)
