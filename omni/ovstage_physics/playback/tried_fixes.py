"""Fixes that the user is trying. They are held in a sublayer of the session layer, and so are never saved."""

from collections.abc import Callable

from pxr import Sdf, Usd

from ..model.command_log import CommandLog
from ..model.errors import InputError
from ..model.repair import Repair, Verb
from ..model.scenario import Change
from ..usd.fixes import apply_repair
from .pose_layer import POSES_TAG
from .session_sublayer import SessionSublayer


class TriedFixes:
    """Where two fixes set one attribute, the later holds."""

    def __init__(self, stage: Usd.Stage) -> None:
        self._stage, self._sublayer = stage, SessionSublayer(stage, "ovphysx-tried-fixes")
        self._undo: dict[Change, Callable[[], None]] = {}

    @property
    def fixes(self) -> tuple[Change, ...]:
        return tuple(self._undo)

    @property
    def commands(self) -> CommandLog | None:
        """The corrected commands of the latest fix that has any."""
        return next((fix.log for fix in reversed(self._undo) if fix.log), None)

    def add(self, fix: Change) -> None:
        if fix not in self._undo:
            self._refuse_if_overridden(fix.repair)
            self._write(fix)

    def remove(self, fix: Change) -> None:
        """Each undo restores what the fixes before it left. So all are undone, and the others written again."""
        others = [other for other in self._undo if other != fix]
        while self._undo:
            self._undo.popitem()[1]()
        for other in others:
            self._write(other)
        if not others:
            self.clear()

    def clear(self) -> None:
        self._undo.clear()
        self._sublayer.detach()
        self._sublayer.layer.Clear()

    def _write(self, fix: Change) -> None:
        if not self._sublayer.is_attached:  # above the session's other sublayers, but a fix must not hide the poses
            above = self._stage.GetSessionLayer().subLayerPaths
            self._sublayer.attach(int(bool(above) and above[0].endswith(POSES_TAG)))
        with Usd.EditContext(self._stage, Usd.EditTarget(self._sublayer.layer)):
            self._undo[fix] = apply_repair(self._stage, fix.repair)

    def _refuse_if_overridden(self, repair: Repair) -> None:
        session = self._stage.GetSessionLayer()
        for opinion in (opinion for opinion in repair if opinion.verb is Verb.SET):
            spec = session.GetPropertyAtPath(Sdf.Path(opinion.prim).AppendProperty(opinion.name))
            if spec and any(map(spec.HasInfo, ("default", "timeSamples", "targetPaths"))):
                raise InputError(
                    f"The session layer sets {opinion.name} on {opinion.prim}, which would override the fix. "
                    "Clear it there, or Apply the fix with the session layer as the edit target."
                )
