import logging
import threading

from batches import wait_until

from omni.ovstage_physics.model import progress


def test_the_innermost_activity_is_named_once_and_short_work_says_nothing(monkeypatch, caplog):
    caplog.set_level(logging.INFO)
    threads = threading.active_count()
    with progress.reported("Quick"):
        pass
    monkeypatch.setattr(progress, "_SECONDS_AT_FIRST", 0)
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN", 0.001)
    with progress.reported("Outer"):
        wait_until(lambda: caplog.messages)
        with progress.reported("Inner"):
            wait_until(lambda: len(caplog.messages) > 1)
            said = [message.partition(":")[0] for message in caplog.messages]
    assert said == ["Outer", "Inner"]
    wait_until(lambda: threading.active_count() <= threads)
