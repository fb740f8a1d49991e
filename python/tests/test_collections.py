"""Python's own collections as arrays."""

from collections import deque

import numpy as np
import pytest

import mrfopt


def test_a_set_is_refused_where_order_matters():
    with pytest.raises(mrfopt.ProblemError, match="ports: its order matters"):
        mrfopt.solve(unary=np.zeros((2, 1)), pairs=[[0, 1]], table=[[-1]], ports={"out", "in"}, out_max_degree=1, in_max_degree=1)


def test_a_dict_gives_pairs_and_their_weights():
    weights = {(1, 2): 3, (0, 1): 2}
    result = mrfopt.solve(unary=np.zeros((3, 1)), pairs=weights.keys(), weights=weights.values(), table=[[-1]], max_degree=1)
    assert (result.energy, result.edges.tolist()) == (-3, [[1, 2]])


@pytest.mark.parametrize(
    "beside",
    [
        dict(weights=[9, 0]),
        dict(fixed=[True, False]),
        dict(required=[True, False]),
        dict(table=None, pairwise=[[[1]], [[2]]]),
        dict(table=None, tables=[[[1]], [[2]]], table_index=[0, 1]),
        dict(ports=[["a", "a"], ["", ""]], a_max_degree=1),
    ],
)
def test_a_set_of_pairs_is_refused_beside_an_entry_for_each(beside):
    rest, pairs = dict(unary=np.zeros((3, 1)), table=[[-1]], max_degree=1) | beside, {(1, 2), (0, 1)}
    assert mrfopt.solve(rest, pairs=sorted(pairs)).status == "optimal"
    for call in (lambda: mrfopt.solve(rest, pairs=pairs), lambda: mrfopt.solve_batch([rest], pairs=frozenset(pairs))):
        with pytest.raises(mrfopt.ProblemError, match="pairs: a set has no order"):
            call()


class Lazy:
    """Like a variable of netCDF, it gives a masked array."""

    def __init__(self, array):
        self.array = array

    def __array__(self, dtype=None, copy=None):
        return self.array


def test_no_mask_is_dropped():
    masked = np.ma.array([[0.0, 5], [0, 5]], mask=[[1, 0], [0, 0]])
    boxed = np.empty(2, object)
    boxed[0], boxed[1] = masked
    for unary in (list(masked), deque(masked), iter(masked), [list(row) for row in masked], boxed, Lazy(masked), [Lazy(masked[0])]):
        with pytest.raises(mrfopt.ProblemError, match=r"^unary: it has masked entries"):
            mrfopt.solve(unary=unary)
    with pytest.raises(mrfopt.ProblemError, match=r"^a_cost: it has masked entries"):
        mrfopt.solve(unary=np.zeros((2, 2)), ports=["a", "a"], a_cost=[[0], masked[0]])
    assert mrfopt.solve(unary=list(masked[1:])).energy == 0


def test_none_counts_as_absent_in_every_call():
    problem = dict(unary=[[0], [0]], pairs=[[0, 1]], table=[[2]], weights=[3], required=[True], max_degree=1)
    absent = dict(weights=None, required=None, max_degree=None, time_limit=None, initial=None)
    assert mrfopt.solve(problem, **absent).energy == mrfopt.score(problem, [0, 0], [[0, 1]], **absent) == 6
    assert mrfopt.solve_batch(problem, **absent)[0].energy == mrfopt.solve_batch([problem], **absent)[0].energy == 6
    assert mrfopt.solve_batch([problem | absent], **problem)[0].energy == 6
    assert [result.energy for result in mrfopt.solve_batch([problem, problem], initial=[None, None])] == [6, 6]
