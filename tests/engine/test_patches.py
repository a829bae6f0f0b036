"""The two patches to other packages' private code step aside, or refuse, when that code changes."""

import pytest

from omni.ovstage_physics import EngineError
from omni.ovstage_physics.batch import ray_pool

pytestmark = pytest.mark.engine


def test_another_ovstage_gets_its_own_dictionary_with_the_same_paths(monkeypatch):
    import ovstage

    from omni.ovstage_physics.engine.store import dictionary

    def interned():
        dictionary._string_type.cache_clear()
        with (
            ovstage.Stage("paths") as stage,
            dictionary.path_dictionary(stage) as names,
            names.create_path_list_from_strings(paths) as listed,
        ):
            return type(names), [names.path_to_string(path) for path in names.get_paths(listed)]

    paths = [f"/größe{index}" for index in range(40)]
    with monkeypatch.context() as patch:
        patch.setattr(ovstage, "__version__", "0.4.0")
        assert interned() == (ovstage.PathDictionary, paths)
    assert interned() == (dictionary._QuickDictionary, paths)


def test_a_ray_without_the_patched_method_is_not_started(monkeypatch):
    import ray

    monkeypatch.delattr("ray._private.node.Node.start_api_server")
    monkeypatch.setattr(ray, "init", lambda *_, **__: pytest.fail("Ray was started"))
    with pytest.raises(EngineError, match="cannot be kept from calling the network"):
        ray_pool._start_local(ray, 1, {})
