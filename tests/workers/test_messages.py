"""What passes through a worker's pipe: whole messages, garbled ones, and those that are not plain data."""

import io
import pickle
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from omni.ovstage_physics.model.readback import Poses
from omni.ovstage_physics.workers import messages
from omni.ovstage_physics.workers.child import Child
from omni.ovstage_physics.workers.install import Installation


def pipe_with(message):
    messages.send(pipe := io.BytesIO(), message)
    return pipe.getvalue()


MESSAGE = pipe_with(Poses(("/a", "/b"), np.ones((2, 3)), np.ones((2, 4), np.float32)))


def test_a_message_arrives_whole():
    poses = messages.receive(io.BytesIO(MESSAGE))
    assert (poses.paths, poses.orientations.dtype, poses.positions.tolist()) == (
        ("/a", "/b"),
        "float32",
        [[1, 1, 1]] * 2,
    )


@settings(max_examples=500)
@given(
    st.lists(st.tuples(st.integers(0, len(MESSAGE) - 1), st.integers(0, 255)), max_size=4),
    st.integers(0, len(MESSAGE)),
    st.booleans(),
)
def test_a_garbled_message_is_refused_in_one_of_two_ways(flips, length, is_cut):
    data = bytearray(MESSAGE)
    for position, byte in flips:
        data[position] = byte
    if is_cut and length < len(MESSAGE) and all(position >= 8 for position, _ in flips):
        with pytest.raises(EOFError):
            messages.receive(io.BytesIO(data[:length]))
    with suppress(EOFError, messages.BadMessageError):  # any other exception fails the test
        messages.receive(io.BytesIO(data))


@pytest.mark.parametrize("thing", [print, Poses.to_dict, Child, Installation, messages.send])
def test_a_message_cannot_name_code_to_run(thing):
    payload = pickle.dumps(thing)
    with pytest.raises(messages.BadMessageError, match="not plain data"):
        messages.receive(io.BytesIO(len(payload).to_bytes(8, "little") + payload))
