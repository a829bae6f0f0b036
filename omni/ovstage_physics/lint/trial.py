"""What the rules that judge the trial run are given."""

from typing import NamedTuple

from ..analysis.run import Run
from ..analysis.symptom import Kind, Symptom
from ..model.readback import LogLine
from .contexts import StageContext


class Trial(NamedTuple):
    stage: StageContext
    log: list[LogLine]  # from the load on
    run: Run | None = None  # its last episode. None where no step was taken
    symptoms: tuple[Symptom, ...] = ()

    def of_kind(self, kind: Kind) -> list[Symptom]:
        return sorted(
            (symptom for symptom in self.symptoms if symptom.kind is kind and symptom.is_present),
            key=lambda symptom: symptom.onset,
        )
