"""The patch to Ray's private code refuses when that code changes."""

import pytest

from omni.ovstage_physics import EngineError
from omni.ovstage_physics.batch import ray_pool

pytestmark = pytest.mark.engine


def test_a_ray_without_the_patched_method_is_not_started(monkeypatch):
    import ray

    monkeypatch.delattr("ray._private.node.Node.start_api_server")
    monkeypatch.setattr(ray, "init", lambda *_, **__: pytest.fail("Ray was started"))
    with pytest.raises(EngineError, match="cannot be kept from calling the network"):
        ray_pool._start_local(ray, 1, {})
