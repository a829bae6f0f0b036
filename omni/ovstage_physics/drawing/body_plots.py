"""The plots of a body that slips in a grip or tips over. A page works out height and speed from the poses itself."""

import numpy as np

from ..analysis.grasps import Grasp, contacts_with, grasps_of, slips_of
from ..analysis.run import Run
from ..analysis.symptom import Kind
from ..contract.derived import material_of
from ..contract.friction import combined_friction
from ..lint.accounts import position
from ..lint.contexts import StageContext
from ..lint.wording import number
from ..model.cells import Array
from ..model.changeset import Quantity
from ..model.scenario import Failure
from .plots import Line, Plot, Role, level

_LEAST_SLIP, _LEAST_FORCE, _LEAST_TILT = 0.002, 0.01, 2.0  # m, N and deg
_BEFORE_THE_SLIP = 0.1  # seconds, over which a finding averages the grip's friction


def body_plots(run: Run, samples: Array, failure: Failure, stage: StageContext) -> list[Plot]:
    """`stage` is that of the run, for its materials and units."""
    if failure.kind == Kind.TIPPING:
        tilts = np.degrees(run.tilts(failure.prim))
        line = Line("tilt", Role.MEASURED, run.times[samples], tilts[samples])
        return [Plot("Tilt", "deg", [line], _LEAST_TILT, f"At most {number(round(np.nanmax(tilts), 2))} deg.")]
    robot = run.model.mechanism_of.get(failure.part) if failure.kind in (Kind.SLIP, Kind.TWIST) else None
    grasps = [grasp for grasp in (grasps_of(run, robot) if robot else ()) if grasp.part == failure.prim]
    if not grasps:
        return []
    grasp = next((grasp for grasp in grasps if grasp.end >= run.sample_at(failure.window[1])), grasps[-1])
    return [_slip(run, samples, grasp, stage), _grip(run, samples, grasp, stage, failure.window[0])]


def _slip(run: Run, samples: Array, grasp: Grasp, stage: StageContext) -> Plot:
    metres, slips = stage.units.meters_per_unit, np.full(run.count, np.nan)
    slips[grasp.start : grasp.end + 1] = slips_of(run, grasp) / metres
    line = Line("slip", Role.MEASURED, run.times[samples], slips[samples])
    note = f"At most {position(float(np.nanmax(slips)), False, stage.units)}."
    return Plot("Slip in the grip", stage.units.length_name, [line], _LEAST_SLIP / metres, note)


def _grip(run: Run, samples: Array, grasp: Grasp, stage: StageContext, onset: float) -> Plot:
    newtons, times = stage.units.si_factor(Quantity.EFFORT, False), run.times[samples]
    available, used = np.zeros((2, run.count))
    for contact in contacts_with(run, grasp):
        first, second = (material_of(stage.prim(path)) or "" for path in (contact.collider, contact.other_collider))
        available[contact.samples] += combined_friction(stage, (first, second))[0] * contact.loads / newtons
        used[contact.samples] += np.linalg.norm(contact.frictions, axis=1) / newtons
    lines = [
        Line("friction available", Role.MEASURED, times, available[samples]),
        Line("friction", Role.LOAD, times, used[samples]),
    ]
    part = run.model.mechanism_of.get(grasp.part)
    if part and not part.mounts and part is not grasp.robot:
        lines.append(level("weight", Role.LIMIT, times, part.mass * run.g / newtons))
    reach = run.samples(_BEFORE_THE_SLIP)
    last = min(max(run.sample_at(onset), grasp.start + reach), run.count - 1)
    window = slice(max(last - reach, 0), last + 1)
    note = f"Mean friction available over the shaded time: {number(available[window].mean())}."
    start, end = run.times[window][[0, -1]].tolist()
    return Plot("Grip", stage.units.spelled("force"), lines, _LEAST_FORCE / newtons, note, (start, end))
