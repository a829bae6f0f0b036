"""Failures that a user can act on. Each message says what went wrong and what to do."""


class OvstagePhysicsError(Exception):
    """Base class of every error that this package raises on purpose."""


class InputError(OvstagePhysicsError, ValueError):
    """A file, prim path or option cannot be used."""


class ArgumentTypeError(InputError, TypeError):
    """An argument is of a type that cannot be used."""


class EngineError(OvstagePhysicsError, RuntimeError):
    """The engine is missing, refused a request, or died."""


class DeviceError(EngineError):
    """The simulation cannot run on the device that was asked for."""


class EditWarning(UserWarning):
    """An edit did not take effect, in a sync whose report nobody saw."""
