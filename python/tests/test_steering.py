"""Progress, stopping, Ctrl-C and logs."""

import io
import logging
import signal
import sys
import threading

import pytest
from test_worker import SLOW, energy_of

import mrfopt


def test_progress_sees_the_best_answer_and_stops_the_solve():
    seen = []
    result = mrfopt.solve(SLOW, progress=lambda now: seen.append(now) or (len(seen) > 2 and now.labels.size > 0))
    assert (result.status, result.stop) == ("feasible", "interrupted") and result.seconds < 30
    *_, last, final = seen
    assert mrfopt.score(SLOW, last.labels) == pytest.approx(last.energy) and last.lower_bound < last.energy and last.gap > 0
    assert (final.energy, final.done) == (result.energy, 1) and result.energy <= last.energy
    assert mrfopt.solve(unary=[[2, 1]]).status == "optimal"


def test_progress_stops_a_batch():
    results = mrfopt.solve_batch([dict(unary=[[3]]), SLOW, SLOW], jobs=1, progress=lambda now: now.done == 1 and now.labels.size > 0)
    assert [result.stop for result in results] == ["converged", "interrupted"]


@pytest.mark.parametrize("kind", [ZeroDivisionError, ConnectionError])
def test_an_exception_in_progress_ends_the_call(kind):
    def fail(_):
        raise kind

    with pytest.raises(kind):
        mrfopt.solve(SLOW, progress=fail)
    assert energy_of(3) == 3


def test_ctrl_c_keeps_the_best_result():
    threading.Timer(1, signal.pthread_kill, (threading.get_ident(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt) as caught:
        mrfopt.solve(SLOW)
    result = caught.value.result
    assert result.stop == "interrupted" and mrfopt.score(SLOW, result) == result.energy


def test_ctrl_c_keeps_the_results_of_a_batch():
    def interrupt(now):
        if now.done == 1 and now.labels.size > 0:
            raise KeyboardInterrupt

    with pytest.raises(mrfopt.Interrupted) as caught:
        mrfopt.solve_batch([dict(unary=[[3]]), SLOW, SLOW], jobs=1, progress=interrupt)
    assert [result.status for result in caught.value.results] == ["optimal", "feasible"]


def test_logs_go_through_logging(caplog, capfd):
    problem = dict(unary=[[0, 1], [1, 0]], table=[[-3, 0], [0, -1]], max_degree=1)
    mrfopt.solve(problem)
    assert caplog.records == []
    mrfopt.solve(problem, method="milp", backend_log=True)
    assert "HiGHS" in caplog.text
    with caplog.at_level(logging.INFO, "mrfopt"):
        mrfopt.solve(problem)
    assert "engine" in caplog.text and {record.name for record in caplog.records} == {"mrfopt"}
    assert capfd.readouterr().err == ""


def test_a_verbose_solve_shows_without_handlers(monkeypatch, capsys):
    monkeypatch.setattr(logging.getLogger("mrfopt"), "propagate", False)
    mrfopt.solve(unary=[[0, 1], [1, 0]], table=[[-3, 0], [0, -1]], max_degree=1, verbose=True)
    assert "engine" in capsys.readouterr().err


@pytest.mark.parametrize("is_terminal", [True, False])
def test_only_a_long_solve_on_a_terminal_shows_a_line(monkeypatch, is_terminal):
    screen = io.StringIO()
    screen.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(mrfopt._steering, "_QUIET", 0.15)
    energy_of(0)
    mrfopt.solve(SLOW, time_limit=0.5, progress=False)
    assert screen.getvalue() == ""
    mrfopt.solve(SLOW, time_limit=0.8)
    assert ("  gap " in screen.getvalue() and screen.getvalue().endswith(" \r")) == is_terminal
