"""Initial answers, min-marginals and the best labellings."""

import itertools
import json
import subprocess

import numpy as np
import pytest

import mrfopt

TIED = dict(unary=np.zeros((2, 3)))


def frame(seed, nodes=3, labels=3):
    random = np.random.default_rng(seed)
    return dict(unary=random.integers(0, 5, (nodes, labels)), table=random.integers(-4, 2, (labels, labels)), max_degree=1)


def answers(unary, table, max_degree):
    """Yield the energy, labels and edges of every answer to three nodes of degree 1."""
    assert (len(unary), max_degree) == (3, 1)
    for y in itertools.product(range(len(table)), repeat=3):
        for edges in ([], [(0, 1)], [(0, 2)], [(1, 2)]):
            yield unary[range(3), y].sum() + sum(table[y[i], y[j]] for i, j in edges), y, edges


@pytest.mark.parametrize("seed", range(5))
def test_marginals_and_alternatives_equal_enumeration(seed):
    problem = frame(seed)
    every = list(answers(**problem))
    r = mrfopt.solve(problem, marginals=True, edge_marginals=True, best=6)
    assert r.marginals_exact is True
    assert r.alternatives_exact is True
    assert r.min_marginals.tolist() == [[min(e for e, y, _ in every if y[i] == a) for a in range(3)] for i in range(3)]
    assert r.edge_marginals.tolist() == [
        [min(e for e, _, edges in every if (tuple(pair) in edges) == chosen) for chosen in (False, True)] for pair in r.optional_pairs
    ]
    best = sorted(min(e for e, *_ in group) for _, group in itertools.groupby(every, key=lambda answer: answer[1]))
    assert [a.energy for a in r.alternatives] == best[1:6]
    assert [mrfopt.score(problem, a.labels, a.edges) for a in r.alternatives] == best[1:6]


def test_they_are_absent_unless_asked_for_and_take_the_shape_of_an_image():
    assert mrfopt.solve(TIED).min_marginals is None
    image = dict(unary=np.arange(24.0).reshape(2, 4, 3) % 5, grid=4, table=1 - np.eye(3))
    r = mrfopt.solve(image, marginals=True, best=2)
    assert r.min_marginals.shape == (2, 4, 3)
    assert r.alternatives[0].labels.shape == (2, 4)
    assert mrfopt.solve(image, initial=r.alternatives[0], time_limit=1e-9).energy <= r.alternatives[0].energy


def test_an_archive_pads_every_axis(tmp_path):
    lines = [dict(unary=[[0, 1], [3, 0]]), dict(unary=[["inf"]]), dict(unary=[[2, 0, 1]])]
    command = ["mrfopt", "solve", "--marginals", "--best", "3", "-o", tmp_path / "r.npz"]
    subprocess.run(command, input="\n".join(map(json.dumps, lines)), text=True, check=True)
    r, inf = np.load(tmp_path / "r.npz"), np.inf
    assert r["min_marginals"].tolist() == [[[0, 1, inf], [3, 0, inf]], [[inf] * 3] * 2, [[2, 0, 1], [inf] * 3]]
    assert r["marginals_exact"].tolist() == [True, False, True]
    assert r["alternative_labels"].tolist() == [[[1, 1], [0, 0]], [[-1, -1]] * 2, [[2, -1], [0, -1]]]
    assert r["alternative_energies"].tolist() == [[1, 3], [inf, inf], [1, 2]]


def labels_of(results):
    return [r.labels.tolist() for r in results]


def test_initial_answers_in_every_form():
    first, second = (mrfopt.solve(TIED, initial=labels) for labels in ([2, 1], np.array([1, 2], np.uint8)))
    both = [[2, 1], [1, 2]]
    assert labels_of([first, second]) == both
    assert labels_of([mrfopt.solve(TIED, initial=first)]) == both[:1]
    assert labels_of(mrfopt.solve_batch([TIED, TIED], initial=[first, second])) == both
    assert labels_of(mrfopt.solve_batch([dict(TIED, initial=first), TIED], initial=[1, 2])) == both
    assert labels_of(mrfopt.solve_batch(unary=np.zeros((2, 2, 3)), initial=both)) == both
    assert labels_of(mrfopt.solve_batch(unary=np.zeros((2, 2, 3)), initial=[first, second])) == both
    assert labels_of(mrfopt.solve_batch([dict(TIED, initial=first), TIED], initial_previous=True)) == [[2, 1], [2, 1]]


def test_a_batch_starts_from_answers_of_any_sizes(tmp_path):
    unaries = [np.zeros((2, 3)), np.full((1, 1), np.inf), np.zeros((3, 2))]
    frames, path, starts = [dict(unary=unary) for unary in unaries], tmp_path / "frames.jsonl", [[2, 1], [], [1, 0, 1]]
    path.write_text("\n".join(json.dumps(dict(unary=unary.tolist())) for unary in unaries))
    results = mrfopt.solve_batch(frames, initial=[np.array(starts[0]), None, starts[2]])
    assert labels_of(results) == labels_of(mrfopt.solve_batch(path, initial=results)) == starts
    with pytest.raises(mrfopt.ProblemError, match="it has 2 answers for 3 problems"):
        mrfopt.solve_batch(frames, initial=results[:2])
    with pytest.raises(mrfopt.ProblemError, match="problem 2: initial: it has only 2 answers"):
        mrfopt.solve_batch(path, initial=results[:2])


def test_stacked_problems_start_from_edges_and_images():
    image = dict(grid=4, table=np.zeros((2, 2)))
    start = mrfopt.solve(image, unary=np.zeros((2, 3, 2)), initial=[[1, 0, 1], [0, 1, 1]])
    assert labels_of(mrfopt.solve_batch(image, unary=np.zeros((2, 2, 3, 2)), initial=start)) == labels_of([start, start])
    tied = dict(unary=np.zeros((2, 3, 1)), table=[[-1]], max_degree=1)
    results = mrfopt.solve_batch(tied, initial=np.zeros((2, 3)), initial_edges=[[[1, 2]], [[0, 2]]])
    for batch in (results, mrfopt.solve_batch(tied, initial=results)):
        assert [r.edges.tolist() for r in batch] == [[[1, 2]], [[0, 2]]]


def test_a_start_is_repaired_after_a_correction():
    links = dict(unary=[[0, -2]] * 4, pairs=[[0, 2], [0, 3], [1, 2], [1, 3]], weights=[0.1, 1, 1, 0.1], table=np.ones((2, 2)))
    links |= dict(ports=["out", "in"], in_cost=[[0], [4, 0]], out_cost=[[0], [4, 0]], in_weight=[0, 0, 1, 1], out_weight=[1, 1, 0, 0])
    before = mrfopt.solve(links)
    assert before.edges.tolist() == [[0, 2], [1, 3]]
    removed = dict(pairs=links["pairs"][1:], weights=links["weights"][1:])
    for correction in (dict(required=[0, 1, 0, 0]), dict(weights=[np.inf, 1, 1, 0.1]), removed):
        after = mrfopt.solve(links, **correction, initial=before)
        assert (after.energy, after.edges.tolist()) == (-6, [[0, 3], [1, 2]])
    assert mrfopt.solve(links, required=[0, 1, 0, 0], initial=before, time_limit=1e-9).energy == -6


def test_an_initial_answer_of_the_wrong_shape_names_its_cause():
    with pytest.raises(mrfopt.ProblemError, match=r"the edge \[0 3\] is not"):
        mrfopt.solve(frame(0), initial=[0, 0, 0], initial_edges=[[0, 1], [0, 3]])
    with pytest.raises(mrfopt.ProblemError, match="problem 1: the initial answer is invalid: 1 labels for 2 nodes"):
        mrfopt.solve_batch([TIED, dict(TIED, initial=[0])])
