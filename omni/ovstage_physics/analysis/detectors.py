"""Running all detectors on a run, and ordering their symptoms."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from . import tolerances
from .body_symptoms import blow_up, body_symptoms, fling
from .contact_symptoms import contact_symptoms, fall_through
from .grasps import grasp_symptoms
from .joint_symptoms import joint_symptoms
from .robot_model import Mechanism
from .run import Run
from .symptom import Key, Kind, Symptom
from .wheels import wheel_symptoms

Detector = Callable[[Run, Mechanism], Iterator[Symptom]]

GRAVE: tuple[Detector, ...] = (fling, fall_through)  # these need no contacts, and judge a run however short
ALL = (*GRAVE, contact_symptoms, body_symptoms, joint_symptoms, wheel_symptoms, grasp_symptoms)
_TOGETHER = 0.6  # seconds, within which symptoms count as starting together
_PLACES = {kind: place for place, kind in enumerate(Kind)}


def measures_of(
    runs: Iterable[Run], is_watched: Callable[[Mechanism], bool], detectors: Sequence[Detector] = ALL
) -> list[Symptom]:
    """One measure for each key, even below its tolerance. Of several episodes, the first with a symptom counts."""
    found: dict[Key, Symptom] = {}
    for run in runs:
        is_long = run.seconds >= tolerances.SHORTEST_RUN - 1e-6
        for mechanism in filter(is_watched, run.model.mechanisms):
            with np.errstate(all="ignore"):  # a run may overflow
                if own := list(blow_up(run, mechanism)):
                    own += (symptom for symptom in fling(run, mechanism) if "is_explosion" in symptom.values)
                elif run.count > 1:
                    own = [
                        symptom
                        for detect in detectors
                        if is_long or detect in GRAVE
                        for symptom in detect(run, mechanism)
                    ]
            for symptom in (symptom for symptom in own if not np.isnan(symptom.size)):
                known = found.get(symptom.key)
                if not known or (not known.is_present and symptom.size > known.size):
                    found[symptom.key] = symptom
    return list(found.values())


def in_order(symptoms: Iterable[Symptom]) -> list[Symptom]:
    """Possible causes first: by onset, and by kind among symptoms that start together."""
    pending, ordered = (
        sorted(
            symptoms, key=lambda symptom: (symptom.may_be_meant and symptom.kind is not Kind.TIPPING, symptom.onset)
        ),
        [],
    )
    while pending:
        first = pending[0]
        count = sum(
            symptom.onset <= first.onset + _TOGETHER and symptom.may_be_meant <= first.may_be_meant
            for symptom in pending
        )
        ordered += sorted(
            pending[:count],
            key=lambda symptom: (_PLACES[symptom.kind], -round(symptom.size, 1), symptom.prim, symptom.part),
        )
        del pending[:count]
    return ordered
