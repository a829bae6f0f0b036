"""Our workarounds for other packages hold, or refuse when those change."""

import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ovstage
import pytest

from omni.ovstage_physics import EngineError
from omni.ovstage_physics.batch import ray_pool
from omni.ovstage_physics.engine.physx import runtime
from omni.ovstage_physics.engine.store.dictionary import PathDictionary

pytestmark = pytest.mark.engine


def test_a_ray_without_the_patched_method_is_not_started(monkeypatch):
    import ray

    monkeypatch.delattr("ray._private.node.Node.start_api_server")
    monkeypatch.setattr(ray, "init", lambda *_, **__: pytest.fail("Ray was started"))
    with pytest.raises(EngineError, match="cannot be kept from calling the network"):
        ray_pool._start_local(ray, 1, {})


@pytest.mark.engine
def test_the_quick_dictionary_gives_ovstage_the_strings_that_its_own_would():
    paths = [f"/World/würfel{'x' * index}" for index in range(40)]
    (ours, _text), (theirs, _kept) = (kind._string_array(paths) for kind in (PathDictionary, ovstage.PathDictionary))
    assert type(ours) is type(theirs)
    assert [(string.ptr, string.length) for string in ours] == [(string.ptr, string.length) for string in theirs]


def test_the_threads_that_an_attach_starts_get_coarse_timers_and_the_caller_keeps_its_own():
    def slack():
        return int(Path(f"/proc/{threading.get_native_id()}/timerslack_ns").read_text())

    usual = slack()
    with runtime.coarse_timers(), ThreadPoolExecutor() as threads:
        inherited = threads.submit(slack).result()
    assert (inherited, slack()) == (1_000_000, usual) and usual < inherited
