"""A user's controller, as a function or in a file."""

import inspect
import os
import runpy
import sys
from collections.abc import Callable
from difflib import get_close_matches
from typing import TypeAlias

from ..model.errors import ArgumentTypeError, InputError
from ..model.scenario import Controller
from ..rollout.drivers import user_error
from ..simulation.pipeline import Pipeline
from .simulation import Simulation

UsersController: TypeAlias = Callable[[Simulation], Callable[[float], object]]


def controller_of(function: UsersController, rate: float) -> Controller:
    if not callable(function):
        raise ArgumentTypeError(f"controller is a function that takes a Simulation, and not {function!r:.80}.")

    def start(pipeline: Pipeline) -> Callable[[float], object]:
        control = function(Simulation(pipeline))
        if not callable(control):
            raise InputError(f"It returned {control!r:.80}. It must return a function of the time: def control(time).")
        return control

    code = getattr(inspect.unwrap(function), "__code__", None)
    return Controller(start, rate, code.co_filename if code and os.path.isfile(code.co_filename) else None)


def controller_in(name: str) -> UsersController:
    """Runs FILE.py:NAME as a module that can import those beside it."""
    file, _, function = name.rpartition(":")
    if not file or not function.isidentifier():
        raise InputError(f"--controller cannot be {name}. Name a file and a function in it, as in pick.py:controller.")
    if not os.path.isfile(file):
        raise InputError(f"{file} does not exist. Check the path of the controller.")
    sys.path.append(os.path.dirname(os.path.abspath(file)))
    try:
        defined = runpy.run_path(os.path.abspath(file), run_name="controller")
    except (Exception, SystemExit) as error:
        raise InputError(f"{file} cannot be loaded. {user_error(error)}") from error
    if not callable(found := defined.get(function)):
        near = get_close_matches(function, [key for key, value in defined.items() if callable(value)], 1, 0.0)
        raise InputError(f"{file} has no function {function}.{f' Did you mean {near[0]}?' if near else ''}")
    controller: UsersController = found
    return controller
