import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

from explorer import isolated, language
from explorer.errors import InputError
from explorer.isolated import Isolated
from explorer.monitor import Cancelled, watched
from tests.catalogue import widened, write_pseudo_translation

HERE = Path(__file__).parent


@pytest.fixture
def children(monkeypatch):
    started, popen = [], subprocess.Popen

    def start(*arguments, **options):
        started.append(popen(*arguments, **options))
        return started[-1]

    monkeypatch.setattr(subprocess, "Popen", start)
    return started


@pytest.fixture
def jobs(monkeypatch, children):
    monkeypatch.syspath_prepend(HERE)
    runner = Isolated("isolated_jobs")
    yield runner
    runner.close()
    assert all(child.poll() is not None for child in children)
    assert "explorer-isolated" not in [thread.name for thread in threading.enumerate()]


def cancel(jobs, job, during="Working"):
    def watcher(activity, fraction):
        if activity and activity.startswith(during):
            raise Cancelled

    with pytest.raises(Cancelled), watched(watcher):
        jobs.call(job)


def test_one_child_serves_call_after_call_and_passes_errors_on(jobs, children):
    assert np.array_equal(jobs.call("echo", np.arange(500_000))[1], np.arange(500_000))
    with pytest.raises(InputError, match="No"):
        jobs.call("refuse")
    assert jobs.call("echo", "日本")[1] == "日本"
    assert len(children) == 1


def test_a_cancel_keeps_a_child_that_unwinds_or_is_still_loading(jobs, children, monkeypatch):
    monkeypatch.setattr(isolated, "GRACE", 20)
    cancel(jobs, "spin", during="Loading")
    for value in range(5):
        cancel(jobs, "spin")
        assert jobs.call("echo", value)[1] == value
    assert len(children) == 1


def test_a_cancel_kills_a_child_that_does_not_unwind(jobs, children):
    cancel(jobs, "stick")
    assert children[0].poll() is not None
    assert jobs.call("echo", 1)[1] == 1


def test_a_crash_is_explained_and_the_next_call_works(jobs):
    with pytest.raises(InputError, match="ended unexpectedly"):
        jobs.call("crash")
    assert jobs.call("echo", 1)[1] == 1


def test_a_missing_library_is_named():
    with pytest.raises(ImportError, match="no_such_library"):
        Isolated("no_such_library").call("echo", 1)


def test_a_busy_child_ends_when_its_parent_is_gone(jobs, children):
    def hang_up(activity, fraction):
        if activity == "Working":
            children[0].stdin.close()

    with pytest.raises(InputError), watched(hang_up):
        jobs.call("spin")


def test_the_front_of_the_second_opinions_does_not_import_scikit_learn():
    code = "import sys, explorer.core.embedding; sys.exit('sklearn' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=HERE.parent.parent)


def test_a_library_finds_standard_input_empty(jobs):
    """On Windows, one that looked at the pipe of requests as it loaded would hang."""
    assert jobs.call("read_standard_input") == b""


def test_a_child_follows_a_change_of_language(jobs, tmp_path):
    with pytest.raises(InputError, match="Interrupted"):
        jobs.call("refuse_in_words")
    write_pseudo_translation(tmp_path, "xx")
    before, activities = language.in_use, []
    language.use_language("xx", tmp_path)
    try:
        with (
            pytest.raises(InputError, match=widened("Interrupted")),
            watched(lambda activity, _fraction: activities.append(activity)),
        ):
            jobs.call("refuse_in_words")
    finally:
        language.use_language(*before)
    assert widened("Reading") in activities
