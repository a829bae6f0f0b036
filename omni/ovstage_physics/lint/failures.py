"""An error of our own inside one check, as a finding, so that it costs no other."""

import traceback
from pathlib import Path

from ..model.finding import INCOMPLETE, Finding
from ..model.paths import ROOT
from .rule import Hit, registered


def failure(what: str, error: Exception, path: str = ROOT) -> Finding:
    """`what` starts the sentence, as in "The rule body-default-mass"."""
    return registered()[INCOMPLETE].finding(Hit(f"{what} could not be completed. {described(error)}"), path)


def described(error: Exception) -> str:
    place = traceback.extract_tb(error.__traceback__)[-1]
    where = f"{Path(place.filename).name}:{place.lineno}"
    return f"This is a fault in ovstage-physics: {type(error).__name__} at {where}: {error}"
