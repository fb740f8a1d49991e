"""formulate gives SciPy a program, and decode brings its points back."""

import itertools
import pickle

import numpy as np
import pytest
from scipy.optimize import Bounds, LinearConstraint, milp

import mrfopt


def problem(seed, nodes=5):
    random = np.random.default_rng(seed)
    return dict(
        unary=random.normal(size=(nodes, 3)),
        pairwise=random.normal(size=(nodes, nodes, 3, 3)) * np.tri(nodes, k=-1).T[..., None, None],
        max_degree=1,
    )


def optimum(program, *rows):
    own = LinearConstraint(program.matrix, program.row_lower, program.row_upper)
    bounds = Bounds(program.lower, program.upper)
    found = milp(program.cost, constraints=[own, *rows], integrality=program.integer, bounds=bounds, options={"mip_rel_gap": 0})
    return found.x, found.fun + program.offset


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    "method, literal", [("milp", False), ("milp", True), ("lp-star", False), ("lp-m", False), ("lp-w", False), ("lp-w", True)]
)
def test_each_program_has_the_value_of_its_method(seed, method, literal):
    program = mrfopt.formulate(problem(seed), method=method, literal=literal)
    x, value = optimum(program)
    assert value == pytest.approx(mrfopt.solve(problem(seed), method=method, literal=literal).lower_bound, abs=1e-5)
    result = program.decode(x)
    assert (result.status, result.lower_bound) == ("feasible", -np.inf)
    assert result.energy == pytest.approx(mrfopt.score(problem(seed), result))
    assert method != "milp" or result.energy == pytest.approx(value)


def test_the_qp_has_the_objective_of_the_paper():
    program = mrfopt.formulate(problem(0), method="qp")
    assert abs(program.hessian - program.hessian.T).max() == 0
    # At a whole point the convex objective is the energy.
    result = mrfopt.solve(problem(0))
    ones = [f"mu_{i}_{a}" for i, a in enumerate(result.labels)] + [f"z_{i}_{j}" for i, j in result.edges]
    ones += [f"joint_{i}_{j}_{result.labels[i]}_{result.labels[j]}" for i, j in program.pairs]
    x = np.isin(program.column_names, ones).astype(float)
    assert program.offset + program.cost @ x + x @ program.hessian @ x / 2 == pytest.approx(result.energy)
    assert program.decode(x).energy == pytest.approx(result.energy)


@pytest.mark.parametrize("seed", range(5))
def test_decode_keeps_the_edges_that_a_row_of_your_own_chose(seed):
    arrays = problem(seed, nodes=4)
    program = mrfopt.formulate(arrays)
    row = np.zeros(len(program.cost))
    row[program.edge_columns] = 1
    x, _ = optimum(program, LinearConstraint(row, 1, 1))
    answers = itertools.product(itertools.product(range(3), repeat=4), program.pairs)
    least = min(arrays["unary"][range(4), y].sum() + arrays["pairwise"][i, j, y[i], y[j]] for y, (i, j) in answers)
    arrays["unary"][:] = 0  # The program has its own copy.
    result = pickle.loads(pickle.dumps(program)).decode(x)
    assert result.energy == pytest.approx(least)
    assert np.flatnonzero(x[program.edge_columns] > 0.5).tolist() == result.chosen.tolist()
    assert x[program.label_columns].argmax(axis=1).tolist() == result.labels.tolist()


def test_columns_follow_the_arrays():
    program = mrfopt.formulate(
        unary=np.zeros((3, 2)), pairs=[[0, 1], [-1, -1], [2, 1], [0, 2]], table=-np.eye(2), fixed=[False] * 3 + [True], max_degree=1
    )
    assert [program.column_names[k] if k >= 0 else None for k in program.edge_columns] == ["z_0_1", None, "z_2_1", None]
    assert program.matrix.shape == (len(program.row_names), len(program.column_names))
    image = mrfopt.formulate(unary=np.zeros((2, 3, 2)), grid=4, table=1 - np.eye(2), method="lp-local")
    assert image.column_names[image.label_columns[1, 2, 1]] == "mu_5_1"
    assert image.decode(optimum(image)[0]).labels.shape == (2, 3)
    assert mrfopt.formulate(unary=np.zeros((0, 2))).decode([]).energy == 0


def test_refusals_name_the_cause():
    program = mrfopt.formulate(problem(0))
    columns = len(program.cost)
    for x, cause in [
        (None, "a number for each column"),
        ([1, 0], f"2 numbers, and the program has {columns}"),
        (np.zeros(columns), "one_label_0"),
        (np.full(columns, np.nan), "mu_0_0"),
    ]:
        with pytest.raises(mrfopt.ProblemError, match=cause):
            program.decode(x)
    with pytest.raises(mrfopt.ProblemError, match="trws has no single program"):
        mrfopt.formulate(problem(0), method="trws")
    with pytest.raises(mrfopt.ProblemError, match="must be a keyword"):
        mrfopt.solve(problem(0) | {"backend": "program", "backend_option": "command=true {model} {solution}"}, method="milp")
