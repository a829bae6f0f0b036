"""The real Kit kernel, for the length of a block."""

from contextlib import contextmanager

from omni.ovstage_physics.kit.kernel import start_kernel


@contextmanager
def running(home, *arguments):
    app = start_kernel(home, arguments)
    try:
        yield app
    finally:
        app.shutdown()
