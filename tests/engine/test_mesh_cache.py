"""Cooked meshes that are kept: the same results, whatever has happened to the cache."""

import logging
import os
import random
from concurrent.futures import ThreadPoolExecutor

import batches
import pytest
import scenes
import stage_editor
import stages
from playing import settle

from omni.ovstage_physics import InputError, Simulation
from omni.ovstage_physics.contract.cooking import meshes_key
from omni.ovstage_physics.model import progress
from omni.ovstage_physics.model.cache_folder import MESH_LIMIT
from omni.ovstage_physics.playback.controller import Controller, Options
from omni.ovstage_physics.populate.population import Population

pytestmark = [pytest.mark.engine, pytest.mark.slow]

RING = "/World/ring0"


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("OVSTAGE_PHYSICS_HOME", str(tmp_path))
    monkeypatch.delenv(MESH_LIMIT)
    return tmp_path / "meshes"


def stage(ring=0):
    """Beside the ring is a flat hull, of which the engine says something as it cooks."""
    e = stage_editor.Editor(stages.in_memory(stages.FLOOR))
    scenes.add_ring(e.stage, ring, sides=6)
    flat = {
        "points": [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)],
        "faceVertexCounts": [4],
        "faceVertexIndices": [0, 1, 2, 3],
    }
    e.add("/sheet", "Mesh", stage_editor.COLLIDER, "PhysicsMeshCollisionAPI", approximation="convexHull", **flat)
    return e.stage


def outcome(ring=0):
    with Simulation(stage(ring), "cpu", isolated=True) as simulation:
        simulation.step(40)
        return simulation.built(), simulation.bodies(), simulation.take_log()


def test_a_second_run_and_one_after_damage_give_the_same_results_and_the_same_log(cache):
    with ThreadPoolExecutor() as threads:
        first, beside_it = threads.map(outcome, (0, 0))
    (entry,) = cache.iterdir()
    assert beside_it == first and "thickness" in first[2][0].text
    inode, whole = entry.stat().st_ino, entry.read_bytes()
    assert outcome() == first and entry.stat().st_ino == inode
    damaged = bytearray(whole)
    for place in random.Random(0).sample(range(len(whole) // 2), 50):
        damaged[place] ^= 255
    entry.write_bytes(damaged)
    assert outcome() == first and entry.read_bytes() != damaged


def test_the_entry_that_was_used_longest_ago_goes_and_no_folder_is_no_error(cache, monkeypatch):
    cache.touch()
    assert outcome()[0].shapes == 3
    cache.unlink(), cache.mkdir()
    for age, name in enumerate(("recent.zip", "killed.part", "old.zip")):
        (cache / name).write_bytes(bytes(500_000))
        os.utime(cache / name, (9 - age, 9 - age))
    monkeypatch.setenv(MESH_LIMIT, "1")
    outcome()
    assert len(names := {file.name for file in cache.iterdir()}) == 2 and "recent.zip" in names


def test_a_host_keeps_what_its_worker_cooked_and_says_which_mesh_it_waits_for(cache, monkeypatch, caplog):
    monkeypatch.setattr(progress, "_SECONDS_AT_FIRST", 0)
    caplog.set_level(logging.INFO)
    controller = Controller(Options("cpu", isolated=True))
    controller.set_stage(stage())
    controller.set_enabled(True)
    settle(controller)
    controller.set_enabled(False)
    batches.wait_until(lambda: any(cache.glob("*.zip")))
    assert f"Cooking the mesh {RING}: " in caplog.text


def test_it_can_be_turned_off(cache, monkeypatch):
    monkeypatch.setenv(MESH_LIMIT, "0")
    assert outcome()[0].shapes == 3 and not cache.exists()
    monkeypatch.setenv(MESH_LIMIT, "2 GB")
    with pytest.raises(InputError, match="whole megabytes"):
        outcome()


def test_the_key_follows_what_is_cooked_and_nothing_else():
    def key(**values):
        stage_editor.Editor(edited := stage()).set(RING, stage_editor.MASS, **values)
        return meshes_key(Population(edited).rows)

    assert key() == key(mass=3, at=(1, 2, 3), turn=(0, 0, 30))
    assert len({key(), key(scale=(2, 1, 1)), key(approximation="sdf"), key(points=[(1, 2, 3)] * 36)}) == 4
