"""The patch to Ray's private code refuses when that code changes."""

import ovstage
import pytest

from omni.ovstage_physics import EngineError
from omni.ovstage_physics.batch import ray_pool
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
