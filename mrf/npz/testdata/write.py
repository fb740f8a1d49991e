"""Writes archives into the current folder. NAME.npz must read as NAME.jsonl, or fail with the text in NAME.error."""
import itertools
import json
import zipfile

import numpy as np

random = np.random.default_rng(0)
B, n, c = 3, 4, 2
ends = np.array([[0, 1], [3, 1], [2, 3]])
upper = list(itertools.combinations(range(n), 2))


def costs(*shape):
    return random.integers(1, 100, shape).astype(float)


def problem(unary, pairs, tables, max_degree=1, fixed=None, keys=None, **rest):
    fixed = np.zeros(len(pairs)) if fixed is None else fixed
    keys = keys or [{}] * len(pairs)
    listed = [{"i": int(i), "j": int(j), "cost": t.tolist(), "fixed": bool(f), **k} for (i, j), t, f, k in zip(pairs, tables, fixed, keys)]
    return {"unary": unary.tolist(), "pairs": listed, "max_degree": max_degree, **rest}


def good(name, problems, save=np.savez, **arrays):
    save(name + ".npz", **arrays)
    with open(name + ".jsonl", "w") as file:
        for k, p in enumerate(problems):
            batched = np.ndim(arrays["unary"]) == (len(p["shape"]) + 2 if "grid" in arrays else 3)
            print(json.dumps({"id": k if batched else name + ".npz", **p}), file=file)


def bad(name, error, save=np.savez, **arrays):
    save(name + ".npz", **arrays)
    with open(name + ".error", "w") as file:
        file.write(error)


unary, dense, tables, table, weights = costs(B, n, c), costs(B, n, n, c, c), costs(B, 3, c, c), costs(c, c), costs(B, 3)
mask = np.triu(np.ones((n, n)), 1)
triangle = dense * mask[:, :, None, None]
mirror = triangle.transpose(0, 2, 1, 4, 3)
dense_problems = [problem(unary[k], upper, [dense[k][e] for e in upper]) for k in range(B)]

for dtype, order, save in itertools.product("f8 f4 f2 >f2 >f8 >i4 i1 i2 i4 i8 u1 u2 u4 u8".split(), "CF", (np.savez, np.savez_compressed)):
    arrays = {"unary": unary, "pairwise": triangle + mirror, "max_degree": 1}
    name = "-".join((dtype.replace(">", "big"), order, save.__name__))
    good(name, dense_problems, save, **{key: np.array(a, dtype, order=order) for key, a in arrays.items()})

u = unary[0]


def save_version_3(path, **arrays):
    with zipfile.ZipFile(path, "w") as archive:
        for name, array in arrays.items():
            with archive.open(name + ".npy", "w") as member:
                np.lib.format.write_array(member, np.asarray(array), version=(3, 0))


good("version-3", dense_problems[:1], save_version_3, unary=u, pairwise=triangle[0], max_degree=1)
good("upper", dense_problems[:1], unary=u, pairwise=triangle[0], max_degree=1)
good("lower", [problem(u, [e[::-1] for e in upper], [dense[0][e].T for e in upper])], unary=u, pairwise=mirror[0], max_degree=1)
good("listed", [problem(u, ends, tables[0], [1, 2, 0, 1], [0, 1, 0])],
     unary=u, pairs=np.asfortranarray(ends), pairwise=tables[0], max_degree=[1, 2, 0, 1], fixed=[False, True, False])
good("all-fixed", [problem(u, ends, tables[0], None, [1, 1, 1])], unary=u, pairs=ends, pairwise=tables[0], fixed=True)
good("shared", [problem(u, ends, [w * table for w in weights[0]])], unary=u, pairs=ends, weights=weights[0], pairwise=table, max_degree=1)
good("shared-batch", [problem(unary[k], ends, [w * table for w in weights[k]], k) for k in range(B)],
     unary=unary, pairs=ends, weights=weights, table=table, max_degree=np.arange(B))
matrix, even = costs(n, n) * mask, table + table.T
matrix[0, 2] = 0
present = [e for e in upper if matrix[e]]
good("matrix", [problem(u, present, [matrix[e] * even for e in present])], unary=u, weights=matrix + matrix.T + np.eye(n), table=even, max_degree=1)
good("table-alone", [problem(u, upper, [table] * 6)], unary=u, table=table, max_degree=1)
padded = np.stack([ends] * B)
padded[1, 1:] = -1
good("padded", [problem(unary[k], ends[: 1 if k == 1 else 3], tables[k]) for k in range(B)], unary=unary, pairs=padded, pairwise=tables, max_degree=1)
good("no-pairs", [problem(u, [], [])], unary=u, pairs=np.zeros((0, 2), int), pairwise=np.zeros((0, c, c)), max_degree=1)
good("empty-list", [problem(u, [], [])], unary=u, pairs=[], pairwise=[], weights=[], max_degree=1)
forbidding, places, boxes = u.copy(), costs(n, 2), costs(n, 4)
forbidding[1, 0] = np.inf
good("described", [problem(forbidding, [], [], None, id="é-7", labels=["walk", "話す"], positions=places.tolist(), boxes=boxes.tolist())],
     unary=forbidding, id="é-7", labels=["walk", "話す"], positions=places, boxes=boxes)
good("ids", [problem(unary[k], [], [], None, id=2**60 + k, labels=["a", "bc"]) for k in range(B)], unary=unary, id=2**60 + np.arange(B), labels=[b"a", b"bc"])
halves = np.array([[0.1, -6e-8], [np.inf, 65504]], "f2")
good("halves", [problem(halves.astype(float), [], [], None)], unary=halves)
for dtype in ("f8", "f4"):
    wide = [999_999, 1_000_000, 2**34]
    good("ids-" + dtype, [problem(unary[k], [], [], None, id=wide[k], labels=["0.1", "2000000.5"]) for k in range(B)],
         unary=unary, id=np.array(wide, dtype), labels=np.array([0.1, 2000000.5], dtype))
complete = [problem(unary[k], upper, [even] * 6, None, [1] * 6) for k in range(B)]
for name, sign in {"id": np.arange(B), "weights": np.ones((n, n)), "fixed": np.ones((B, 1, 1), bool), "table": np.stack([even] * B)}.items():
    good("batch-by-" + name, complete, **{"unary": unary, "table": even, "fixed": True, name: sign})
good("batch-by-degree", [problem(unary[k], upper, [even] * 6) for k in range(B)], unary=unary, table=even, max_degree=1)

image = "may be one image of 3 by 4 pixels, or a batch of 3 problems of 4 nodes"
bad("image", image, unary=unary, table=table, fixed=True)
bad("image-weighted", image, unary=unary, pairwise=table, weights=0.5, fixed=True, max_degree=4, id="cat", positions=costs(B, n, 2))
bad("image-not-fixed", image, unary=unary, table=table)
bad("image-pairs", image, unary=unary, table=table, pairs=[[0, 4], [7, 11]], fixed=True)
bad("image-advice", "For an image, add grid=4 or grid=8", unary=unary, table=table, fixed=True)
bad("images", "grid=4 or 8 for a batch of images", unary=costs(5, B, n, c), table=table, fixed=True)
bad("labels-first", "unary: the shape is (2, 4), but its last axis", unary=u.T, table=table, pairs=ends, fixed=True)
bad("labels-first-dense", "numpy.moveaxis(unary, 0, -1)", unary=u.T, pairwise=triangle[0], max_degree=1)
bad("labels-first-named", "numpy.moveaxis(unary, 0, -1)", unary=u.T, labels=["a", "b"])
bad("labels-first-image", "numpy.moveaxis(unary, 0, -1)", unary=np.moveaxis(unary, -1, 0), table=table, fixed=True)
bad("labels-first-batch", "numpy.moveaxis(unary, 1, -1)", unary=unary.swapaxes(1, 2), pairs=ends, pairwise=tables, max_degree=1)
bad("pairwise-labels-first", "pairwise: the shape is (2, 2, 4, 4)", unary=u, pairwise=triangle[0].T, max_degree=1)
bad("other-labels", "expected (2, 2), as unary has 4 nodes and 2 labels", unary=u, table=costs(5, 5), max_degree=1)
bad("unnamed", 'unknown array "arr_0"', lambda file: np.savez(file, u))
bad("no-unary", "no array named unary", pairs=ends)
bad("flat", "unary: the shape is (2,)", unary=u[0])
bad("object", "unary: its dtype '|O' is not supported", unary=np.array([[1], [1, 2]], object))
bad("complex", "is not supported", unary=u.astype(complex))
bad("text", "unary: it holds strings", unary=u.astype(str))
bad("nan", "problem 0: unary[0][0]: NaN", unary=unary * np.nan)
bad("nan-pair", "the pair of nodes 0 and 1: NaN", unary=u, pairs=ends, pairwise=tables[0] * np.nan, max_degree=1)
bad("asymmetric", "not the transpose", unary=u, pairwise=dense[0], max_degree=1)
bad("no-degree", "add fixed=True", unary=u, pairwise=triangle[0])
bad("half-degree", "1.5 is not a count", unary=u, max_degree=1.5)
bad("ambiguous-degree", "reshape it to (4, 1) or (1, 4)", unary=costs(n, n, c), max_degree=np.arange(n))
bad("transposed", "a row (i, j) for each pair", unary=u, pairs=ends.T, table=table, max_degree=1)
bad("from-one", "pairs[1]: 4 is not a node", unary=u, pairs=ends + 1, table=table, max_degree=1)
bad("twice", "listed twice", unary=u, pairs=[[0, 1], [1, 0]], table=table, max_degree=1)
bad("short", "pairwise: the shape is (2, 2, 2); expected (3, 2, 2)", unary=u, pairs=ends, pairwise=tables[0, :2], max_degree=1)
bad("no-costs", "the pairs have no costs", unary=u, pairs=ends, max_degree=1)
bad("all-pairs", "a problem would take", unary=np.zeros((100_000, 1), "i1"), table=[[1]], max_degree=1)
bad("nan-below", "not the transpose", unary=u, weights=matrix + np.where(matrix.T > 0, np.nan, 0), table=even, max_degree=1)
bad("inf-above", "not the transpose", unary=u, pairwise=np.where(triangle[0] > 0, np.inf, 0) + mirror[0], max_degree=1)
good("no-nodes", [problem(np.zeros((0, c)), [], [], None)], unary=np.zeros((0, c)), weights=np.zeros((0, 0)), table=table, max_degree=1)
good("no-nodes-list", [problem(np.zeros((0, c)), [], [], None)], unary=[], pairs=[], table=table, max_degree=1)
bad("no-nodes-pairs", "unary has no nodes", unary=[], pairs=ends, table=table, max_degree=1)

# Several shared tables.
two, index = costs(2, c, c), np.array([1, 0, 1])
good("tables", [problem(u, ends, two[index] * weights[0, :, None, None])], unary=u, pairs=ends, tables=two, table_index=index, weights=weights[0], max_degree=1)
good("tables-batch", [problem(unary[k], ends, two[np.roll(index, k)]) for k in range(B)],
     unary=unary, pairs=ends, tables=two, table_index=[np.roll(index, k) for k in range(B)], max_degree=1)
kinds = np.where(matrix > 0, np.arange(n) % 2, -1)
good("tables-dense", [problem(u, present, [matrix[e] * two[kinds[e]] for e in present])], unary=u, weights=matrix, tables=two, table_index=kinds, max_degree=1)
bad("tables-alone", "need each other", unary=u, pairs=ends, tables=two, max_degree=1)
bad("tables-and-table", "only one of these", unary=u, pairs=ends, tables=two, table=table, table_index=index, max_degree=1)
bad("tables-index", "table_index: 2, for nodes 0 and 1, is not a table", unary=u, pairs=ends, tables=two, table_index=index + 1, max_degree=1)
bad("tables-nan", "tables[1][0][0]: NaN", unary=u, pairs=ends, tables=two * np.nan, table_index=index, max_degree=1)

# Ports.
start, link, free = np.array([[0, np.inf], [4, 0]]), {"ports": ["Out", "in"]}, np.array([0.0, 1, 1, 2])
ports = {"in": {"cost": start.tolist(), "weight": free.tolist()}, "Out": {"cost": [1, 0, 3], "max_degree": 2}}
tracks = dict(unary=u, pairs=ends, table=table, ports=["Out", "in"], in_cost=start, in_weight=free, Out_cost=[1, 0, 3], Out_max_degree=2)
good("ports", [problem(u, ends, [table] * 3, None, [0, 1, 0], [link, {}, {**link, "required": True}], ports=ports)],
     **tracks, fixed=[0, 1, 0], required=[0, 0, 1])
good("ports-each", [problem(u, ends, [table] * 3, 1, None, [link, {}, {"ports": ["in", "in"]}], ports=ports)],
     **{**tracks, "ports": np.array([["Out", "in"], ["", ""], ["in", "in"]], ">U4", order="F")}, max_degree=1)
good("ports-batch", [problem(unary[k], ends, [table] * 3, None, None, [link] * 3,
                             ports={"in": {"cost": (start + k).tolist(), "weight": (free * k).tolist()}, "Out": {"cost": [1, 0, 3], "max_degree": k}}) for k in range(B)],
     **{**tracks, "unary": unary, "in_cost": [start + k for k in range(B)], "in_weight": np.outer(range(B), free), "Out_max_degree": range(B)})
own = costs(B, n, c, 3)


def owning(k, cost):
    return problem(unary[k], ends, [table] * 3, None, None, [link] * 3, ports={**ports, "in": {**ports["in"], "cost": cost.tolist()}})


good("ports-own", [owning(0, own[0])], **{**tracks, "in_cost": np.asfortranarray(own[0])})
good("ports-own-row", [owning(0, own[0, :, :1])], **{**tracks, "in_cost": own[0, :, :1]})
good("ports-own-batch", [owning(k, own[k]) for k in range(B)], **{**tracks, "unary": unary, "in_cost": own})
good("ports-own-shared", [owning(k, own[0]) for k in range(B)], **{**tracks, "unary": unary, "in_cost": own[:1]})
good("ports-square-batch", [owning(0, own[0, k]) for k in range(n)], **{**tracks, "unary": [u] * n, "in_cost": own[0]})
bad("ports-own-three-axes", "write in_cost[None]", **{**tracks, "unary": unary, "in_cost": own[0]})
bad("ports-own-flat", "(4, 2, d) or (4, 1, d)", **{**tracks, "in_cost": own[0, :, 0]})
bad("ports-own-nan", "in_cost[0][0][0]: NaN", **{**tracks, "in_cost": own[0] * np.nan})
good("depths", [problem(u, [], [], None, positions=own[0, :, 0].tolist())], unary=u, positions=own[0, :, 0])
bad("depths-four", "positions: the shape is (4, 4); expected (4, 3)", unary=u, positions=boxes)
good("forbidden", [problem(u, ends, [table, table * np.inf, table])], unary=u, pairs=ends, table=table, weights=[1, np.inf, 1], max_degree=1)
bad("forbidden-fixed", "weights, for nodes 0 and 1: inf on a fixed pair", unary=u, pairs=ends, table=table, weights=np.inf, fixed=True)
directed = {key: value for key, value in tracks.items() if key != "pairs"}
forward, forced = np.zeros((n, n)), np.zeros((n, n), bool)
forward[0, 1], forward[3, 1], forced[3, 2] = 2, 5, True
bad("ports-zeros", "the zero at [0, 2] could mean no pair, or a link", **directed, weights=forward, required=forced)
bad("ports-zeros-batch", "problem 0: the zero at", **{**directed, "unary": unary}, weights=[forward] * B)
bad("nan-flag", "fixed: NaN, for nodes 3 and 1", unary=u, pairs=ends, table=table, fixed=[0, np.nan, 1], max_degree=1)
good("ports-dense", [problem(u, [(0, 1), (3, 1), (3, 2)], [2 * table, 5 * table, 0 * table], None, None, [link, link, {**link, "required": True}], ports=ports)],
     **directed, weights=np.where((forward > 0) | forced, forward, np.inf), required=forced)
bad("ports-both-ways", "attach to the ports in opposite ways", **{**directed, "table": even}, weights=forward + forward.T)
bad("ports-unknown", 'ports: there is no port "out"; add out_cost or out_max_degree', **{**tracks, "ports": ["out", "in"]})
bad("ports-numbers", "ports: it holds numbers", **{**tracks, "ports": [0, 1]})
bad("ports-three", "ports: the shape is (3,); expected (2,)", **{**tracks, "ports": ["Out", "in", "in"]})
bad("ports-half", "nodes 3 and 1: a pair needs a port at both ends", **{**tracks, "ports": [["Out", "in"], ["in", ""], ["in", "in"]]})
bad("ports-rows", "in_cost: the shape is (3, 2); expected (2, d)", **{**tracks, "in_cost": costs(3, 2)})
bad("ports-nan", "in_cost[0][0]: NaN", **{**tracks, "in_cost": start * np.nan})
bad("ports-weights", "in_weight: the shape is (3,); expected (4,)", **{**tracks, "in_weight": free[1:]})
bad("ports-limit", "Out_max_degree: -1 is not a count", **{**tracks, "Out_max_degree": -1})
bad("ports-stray", 'unknown array "edge_cost"', **tracks, edge_cost=weights[0])
bad("ports-missing", 'unknown array "pair_weight"', unary=u, pairs=ends, table=table, pair_weight=weights[0], max_degree=1)
bad("ports-required-fixed", "the pair is also fixed", **tracks, fixed=True, required=True)

# Grids.
STEPS = {"right": (0, 0, 1), "down": (0, 1, 0), "next": (1, 0, 0), "down_right": (0, 1, 1), "down_left": (0, 1, -1), "next_right": (1, 0, 1),
         "next_left": (1, 0, -1), "next_down": (1, 1, 0), "next_up": (1, -1, 0), "next_down_right": (1, 1, 1), "next_down_left": (1, 1, -1),
         "next_up_right": (1, -1, 1), "next_up_left": (1, -1, -1)}


def grid_problem(image, steps, weights, tables):
    shape, pairs, scaled = image.shape[:-1], [], []
    for pixel, (k, step) in itertools.product(np.ndindex(shape), enumerate(steps)):
        other = np.add(pixel, step)
        if np.all((other >= 0) & (other < shape)):
            pairs.append((np.ravel_multi_index(pixel, shape), np.ravel_multi_index(other, shape)))
            scaled.append(weights[k][pixel] * tables[k])
    return problem(image.reshape(-1, c), pairs, scaled, None, [1] * len(pairs), shape=shape)


for neighbours, shape, reach in [(4, (3, 4), 1), (8, (3, 4), 2), (8, (1, 2), 2), (6, (2, 3, 4), 1), (18, (3, 2, 4), 2), (26, (2, 4, 3), 3)]:
    steps = {"weights_" + name: step[-len(shape):] for name, step in STEPS.items() if np.abs(step).sum() <= reach and (len(shape) == 3 or step[0] == 0)}
    assert 2 * len(steps) == neighbours
    pixels, contrast, each = costs(*shape, c), costs(len(steps), *shape), costs(len(steps), c, c)
    name, same = f"grid-{neighbours}-{shape[0]}", [table] * len(steps)
    weighted = [grid_problem(pixels, steps.values(), contrast, same)]
    inner = {key: w[tuple({1: slice(-1), 0: slice(None), -1: slice(1, None)}[s] for s in step)] for (key, step), w in zip(steps.items(), contrast)}
    good(name + "-stack", weighted, unary=np.asfortranarray(pixels), grid=neighbours, table=table, weights=contrast, fixed=True)
    good(name + "-full", weighted, unary=pixels.astype("u1"), grid=neighbours, table=table, **dict(zip(steps, contrast)))
    good(name + "-inner", weighted, unary=pixels, grid=neighbours, table=table / 2, weights=2, **inner)
    good(name + "-tables", [grid_problem(pixels, steps.values(), contrast**0, each)], unary=pixels, grid=neighbours, tables=each)
    good(name + "-batch", [grid_problem(pixels + k, steps.values(), contrast * k, same) for k in range(B)],
         unary=[pixels + k for k in range(B)], grid=neighbours, table=table, **{key: [w * k for k in range(B)] for key, w in inner.items()})
good("listed-shape", [problem(u, ends, [table] * 3, shape=[2, 2])], unary=u, pairs=ends, table=table, max_degree=1, shape=(2, 2))
bad("listed-shape-wrong", "shape: 6 pixels for 4 nodes", unary=u, shape=(2, 3))
picture = dict(unary=unary, grid=4, table=table)
bad("grid-five", "grid: expected the number of neighbours", **{**picture, "grid": 5})
bad("grid-shape", "grid: expected the number of neighbours", **{**picture, "grid": (3, 4)})
bad("grid-volume", "grid=6 needs (depth, height, width, labels)", **{**picture, "grid": 6})
bad("grid-no-table", "such as 1 - numpy.eye(2)", unary=unary, grid=4)
bad("grid-pairs", "pairs: it does not go with grid", **picture, pairs=ends)
bad("grid-optional", "fixed: the pairs of a grid are always paid", **picture, fixed=False)
bad("grid-one-direction", "weights_down: missing", **picture, weights_right=1)
bad("grid-other-direction", "weights_next: grid=4 has no such direction", **picture, weights_right=1, weights_down=1, weights_next=1)
bad("grid-swapped", "weights_right: the shape is (2, 4); expected (3, 3)", **picture, weights_right=costs(2, 4), weights_down=costs(3, 3))
bad("grid-missing", "add grid=4 or 8", unary=unary, table=table, weights_right=1, weights_down=1)
bad("grid-labels-first", "numpy.moveaxis(unary, 0, -1)", **{**picture, "unary": np.moveaxis(unary, -1, 0)})
bad("grid-nan", "unary[1, 2][0]: NaN", **{**picture, "unary": np.where(np.arange(24).reshape(3, 4, 2) == 12, np.nan, 1)})
bad("grid-nan-weight", "the pair of pixels [0, 0] and [1, 0]", **picture, weights_right=1, weights_down=np.nan)
