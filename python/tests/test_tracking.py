"""Tracking, its corrections, and its forms for other programs."""

import os
import pickle
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

import mrfopt

geff, nx, pd, tifffile = map(import_module if os.getenv("CI") else pytest.importorskip, ["geff", "networkx", "pandas", "tifffile"])

DETECTIONS = Path(__file__).resolve().parents[2] / "examples/detections.csv"
FORK = {"frame": [0, 1, 3, 4, 4], "x": [2, 2, 2, 1, 3], "y": [0, 1, 2, 3, 3]}
FORK_LINKS = [(0, 1), (1, 2), (2, 3), (2, 4)]


@pytest.fixture
def table():
    return pd.read_csv(DETECTIONS).assign(note="=1+1").rename(index=lambda row: f"d{row}")


def test_a_table_comes_back_with_its_tracks(table):
    tracks = mrfopt.track(table.assign(track="mine"), divide=True)
    assert repr(tracks).startswith("<Tracks: 8 tracks, 2 divisions")
    pd.testing.assert_frame_equal(tracks.table[table.columns], table)
    assert set(tracks.table.input_track) == {"mine"}
    assert mrfopt.solve(tracks.problem).energy == pytest.approx(tracks.result.energy)
    assert mrfopt.score(tracks.problem, tracks.result) == pytest.approx(tracks.result.energy)
    other = {"T": table.frame.to_numpy() * 10, "a": list(table.x / 64), "b": (table.y / 64).astype(str), "p": table.score}
    assert list(mrfopt.track(other, divide=np.True_, position=("a", "b"), score="p").table["track"]) == list(tracks.table.track)


def test_proofreading(table):
    tracks = pickle.loads(pickle.dumps(mrfopt.track(table, divide=True)))
    doubt = tracks.doubts(3)[0]
    after = tracks.correct(cut=[doubt.link])
    assert doubt.link in after.removed
    assert doubt.rival is None or doubt.rival in after.added
    assert after.result.energy - tracks.result.energy == pytest.approx(doubt.margin)
    assert list(after.correct(link=[doubt.link]).table.track) == list(tracks.table.track)
    with pytest.raises(mrfopt.ProblemError, match="rows 'd0' and 'd1' cannot be linked: both are in frame 0"):
        tracks.correct(link=[("d0", "d1")])
    with pytest.raises(mrfopt.ProblemError, match="no detection 0"):
        tracks.correct(cut=[(0, 1)])


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"x": [0, None]}, "row 1: column x: the value is missing"),
        ({"x": pd.array([0, None], "Int64")}, "row 1: column x: the value is missing"),
        ({"x": ["far", 1]}, 'row 0: column x: "far" is not a number'),
        ({"x": [0, np.inf]}, "row 1"),
        ({"x": [0]}, "differ in length"),
    ],
)
def test_bad_cells_are_named(columns, message):
    with pytest.raises(mrfopt.ProblemError, match=message):
        mrfopt.track({"frame": [0, 1], "y": [0, 0]} | columns)


def test_errors_name_detections_by_their_labels():
    table = pd.DataFrame(FORK, index=[10, 11, 12, 13, 14])
    with pytest.raises(mrfopt.ProblemError, match=r"row 12 cannot be linked to both of the rows \[13 14\]"):
        mrfopt.track(table).correct(link=[(12, 13), (12, 14)])
    with pytest.raises(mrfopt.ProblemError, match="row 13: column x"):
        mrfopt.track(table.assign(x=[2, 2, 2, None, 3]))
    with pytest.raises(mrfopt.ProblemError, match="link 1: column cost"):
        mrfopt.track(table, links=[(10, 11, 1), (11, 12, np.nan)])


def test_columns_are_found_by_name():
    links = pd.DataFrame({"cost": [1.0], "to": [1], "note": "sure", "from": [0]})
    assert mrfopt.track(FORK, links=links).result.edges.tolist() == [[0, 1]]
    assert list(mrfopt.track(pd.DataFrame([[0, 5, 5], [1, 6, 5]]), frame=0, position=[1, 2]).table.track) == [1, 1]


def test_own_links_and_rivals():
    graph = nx.DiGraph()
    graph.add_nodes_from([("a", {"t": 0}), ("b", {"t": 0}), ("c", {"t": 1}), ("d", {"t": 1})])
    graph.add_weighted_edges_from([("a", "c", 1), ("a", "d", 2), ("b", "c", 2), ("b", "d", 9)], weight="cost")
    assert set(mrfopt.track(graph).to_networkx().edges) == {("a", "d"), ("b", "c")}
    assert set(mrfopt.track(graph, rivals=[{"c", "d"}]).to_networkx().edges) == {("a", "c")}
    assert list(mrfopt.track({"t": [0, 1]}, links=np.array([[0, 1, 5]]), costs={"start": 1, "end": 1}).table["track"]) == [1, 2]


def test_states_and_training(table, tmp_path):
    truth = mrfopt.track(table, divide=True).table.rename(columns={"track": "truth", "parent": "mother"})
    truth["phase"] = np.where(truth.mother > 0, "young", "old")
    partial = truth.assign(truth=truth.truth.where(truth.truth != 3))
    model = mrfopt.train_tracker([truth, partial], track="truth", parent="mother", state="phase", features="score", epochs=2)
    assert model.weights["young>old"] > model.weights["young>young"]
    model.save(tmp_path / "model.json")
    for given in model, tmp_path / "model.json":
        found = mrfopt.track(truth, model=given).table
        assert list(found.track) == list(truth.truth)
        assert list(found.track_state) == list(truth.phase.where(truth.truth > 0, ""))


def test_forms_for_other_programs(tmp_path):
    tracks = mrfopt.track(FORK, divide=True, scale=[2, 1], links=[(a, b, 1) for a, b in FORK_LINKS])
    data, graph = tracks.to_napari()
    assert data.tolist() == [[1, 0, 0, 2], [1, 1, 1, 2], [1, 3, 2, 2], [2, 4, 3, 1], [3, 4, 3, 3]]
    assert graph == {2: [1], 3: [1]}
    assert tracks.to_networkx().nodes[4] == {"frame": 4, "x": 3, "y": 3, "track": 3, "parent": 1}

    more = {"area": np.arange(5.0), "note": list("abcde"), "outline": [[0], [], [1, 2], None, 3]}
    mrfopt.track(FORK | more, divide=True, links=[(a, b, 1) for a, b in FORK_LINKS]).to_geff(tmp_path / "tracks.geff")
    stored, metadata = geff.read(tmp_path / "tracks.geff")
    assert (sorted(stored.edges), [axis.name for axis in metadata.axes]) == (FORK_LINKS, ["t", "y", "x"])
    assert stored.nodes[4] == {"frame": 4, "t": 4, "x": 3, "y": 3, "area": 4, "note": "e", "track": 3, "parent": 1}

    masks = np.zeros((5, 4, 4), int)
    masks[FORK["frame"], FORK["y"], FORK["x"]] = [7, 8, 9, 5, 6]
    tracks.to_ctc(tmp_path / "ctc", masks)
    assert (tmp_path / "ctc/res_track.txt").read_text() == "1 0 1 0\n2 3 3 1\n3 4 4 2\n4 4 4 2\n"
    assert tifffile.imread(tmp_path / "ctc/mask004.tif")[3].tolist() == [0, 3, 0, 4]
    with pytest.raises(mrfopt.ProblemError, match="frame 0"):
        tracks.to_ctc(tmp_path / "empty", masks * 0)
