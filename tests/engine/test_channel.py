"""The C functions that the channel calls, and its checks."""

import ctypes

import numpy as np
import pytest
import stage_editor
from ovphysx import _bindings as c
from ovphysx.dlpack import DLTensor
from ovphysx.types import SimObjectType

from omni.ovstage_physics.engine.physx import channel, host_memory

pytestmark = pytest.mark.engine

HANDLE = "c_ulong"
DECLARATIONS = {
    "query": [HANDLE, "c_int", "c_int", "LP_c_ulong", "LP_ovstage_query_result_t"],
    "query_selection": [HANDLE, "c_int", "LP_ovphysx_query_selection_t", "LP_c_ulong", "LP_ovstage_query_result_t"],
    "release_query": [HANDLE, HANDLE],
    "read": [HANDLE, HANDLE, "LP_ovx_string_or_token_t", "c_ulong", "LP_c_ulong", "LP_ovphysx_read_result_t"],
    "fetch_read_next": [HANDLE, HANDLE, "LP_LP_ovstage_read_group_t"],
    "release_read": [HANDLE, HANDLE],
    "write": [HANDLE, HANDLE, "LP_ovx_string_or_token_t", "c_ulong", "LP_c_ulong", "LP_ovphysx_write_result_t"],
    "fetch_write_next": [HANDLE, HANDLE, "LP_ovphysx_fetched_write_group_t"],
    "commit_group": [HANDLE, HANDLE, "LP_ovstage_map_group_t", "ovstage_cuda_sync_t"],
    "release_write": [HANDLE, HANDLE],
    "read_tensor_binding": [HANDLE, HANDLE, "LP_DLTensor"],
    "write_tensor_binding": [HANDLE, HANDLE, "LP_DLTensor", "LP_DLTensor"],
    "wait_task": [HANDLE, "ovphysx_enqueue_result_t", "c_ulong", "LP_ovphysx_wait_task_result_t"],
    "get_last_task_error": [HANDLE, "ovphysx_enqueue_result_t"],
}


def test_the_declarations_are_those_that_the_channel_was_written_for():
    declared = {name: [kind.__name__ for kind in getattr(c._lib, f"ovphysx_{name}").argtypes] for name in DECLARATIONS}
    assert declared == DECLARATIONS
    tensor = dict(c.ovstage_read_group_t._fields_)["data"].tensors
    offsets = [getattr(DLTensor, name).offset for name in "data device ndim dtype shape strides byte_offset".split()]
    assert (
        offsets == [0, 8, 16, 20, 24, 32, 40]
        and ctypes.sizeof(DLTensor) == host_memory.TENSOR.size
        and not tensor.offset
    )


def test_a_group_s_fields_are_unpacked_from_where_ovphysx_declares_them():
    for group, layout, own in (
        (c.ovstage_read_group_t(attribute=9, is_array=True), channel.READ_GROUP, (9, True)),
        (c.ovstage_map_group_t(), channel.WRITE_GROUP, ()),
    ):
        group.prims.list, group.prims.offset, group.prims.count, group.data.tensor_count, group.data.mask = (
            1,
            2,
            3,
            6,
            8,
        )
        group.prims.index_map, group.data.index_map = (ctypes.cast(at, type(group.prims.index_map)) for at in (4, 7))
        group.data.tensors = ctypes.cast(5, type(group.data.tensors))
        assert host_memory.fields_at(ctypes.addressof(group), layout) == (*own, 1, 2, 3, 4, 5, 6, 7, 8)


class Tensors:
    """A group's data, over some arrays of our own."""

    def __init__(self, *arrays, device=1, bits=(32, 32)):
        self.arrays, self.sizes = arrays, [ctypes.c_int64(len(array)) for array in arrays]
        described = zip(arrays, self.sizes, bits, strict=False)
        rows = (
            host_memory.TENSOR.pack(array.ctypes.data, device, 0, 1, 2, width, 1, ctypes.addressof(size), 0, 0)
            for array, size, width in described
        )
        self.tensors, self.tensor_count = ctypes.create_string_buffer(b"".join(rows)), len(arrays)

    def opened(self):
        return host_memory.Tensors(ctypes.addressof(self.tensors), self.tensor_count, True)


def test_tensors_that_lie_apart_are_read_and_written_where_they_are():
    memory = np.arange(8, dtype=np.float32)
    place = (data := Tensors(memory[5:], memory[:2])).opened()
    assert place.copy().ravel().tolist() == [5, 6, 7, 0, 1] and place.sizes == [3, 2] and data.arrays
    place.fill(-np.arange(1, 6))
    assert memory.tolist() == [-4, -5, 2, 3, 4, -1, -2, -3]
    with pytest.raises(RuntimeError, match="do not fit"):
        place.fill(np.zeros(6))


def test_device_memory_and_mixed_types_are_never_copied():
    arrays = np.zeros((2, 3), np.float32)
    with pytest.raises(host_memory.DeviceMemoryError):
        Tensors(*arrays, device=2).opened()
    with pytest.raises(RuntimeError, match="differ in device or type"):
        Tensors(*arrays, bits=(32, 8)).opened()
    with pytest.raises(RuntimeError, match="differ in device or type"):
        Tensors(*np.zeros((3, 3), np.float32), bits=(32, 8, 32)).opened()


def test_a_session_is_released_on_every_path(simulate, monkeypatch):
    joints = channel.Channel(
        simulate(stage_editor.build(stage_editor.articulations).stage).physx, SimObjectType.ARTICULATION_JOINT, None
    )
    called, real = [], joints._call
    monkeypatch.setattr(
        joints, "_call", lambda function, *more: called.append(function.__name__) or real(function, *more)
    )
    for attempt, error, release in (
        (lambda: joints.read(("jointPosition",), lambda *_: 1 / 0), ZeroDivisionError, "read"),
        (lambda: joints.write("jointPositionTarget", lambda *_: (), lambda group: 1 / 0), ZeroDivisionError, "write"),
        (
            lambda: joints.write("jointPositionTarget", lambda *_: (), lambda group: group.values + np.nan),
            RuntimeError,
            "write",
        ),
    ):
        with pytest.raises(error):
            attempt()
        assert called[-1] == f"ovphysx_release_{release}"


@pytest.mark.filterwarnings("ignore")
def test_the_route_for_device_memory_gives_the_same_run(simulate):
    runs = []
    for is_on_device in (False, True):
        e = stage_editor.build(stage_editor.props, stage_editor.articulations, stage_editor.point_instancer)
        simulation = simulate(e.stage, contacts=True)
        objects = simulation._pipeline.engine.backend.objects
        if is_on_device:
            objects._move_to_device()
            objects.update_links = lambda _: None  # on the CPU it does harm
        arm = simulation.articulations("/arm")
        arm.set_gains(stiffness=500)
        arm.set_position_targets(-0.3)
        simulation.apply_force("/box", (9, 0, 0))
        simulation.step(10)
        forces = [contact.normal_force for contact in simulation.contacts()]
        runs.append((simulation.bodies(), arm.joint_positions().tolist(), arm.jacobians().tolist(), forces))
    assert runs[0] == runs[1]
