"""What a test sees of a running simulation, and how two such views differ."""

import numpy as np

from omni.ovstage_physics.engine.physx.objects import BODY_KINDS
from omni.ovstage_physics.model.edits import Route

TOLERANCE = 5e-3


def observe(simulation):
    """Poses, and masses for the edits that motion cannot show."""
    poses = simulation.poses()
    seen = {
        path: np.r_[position, np.outer(q, q).ravel()]
        for path, position, q in zip(poses.paths, poses.positions, poses.orientations, strict=True)
    }
    seen |= {
        f"{path}[{slot}]": position
        for path, each in poses.instancers.items()
        for slot, position in enumerate(each.positions)
    }
    masses = {
        path: mass
        for kind in BODY_KINDS
        for path, mass in simulation._pipeline.engine.backend.objects.read(kind, ["mass"])["mass"].items()
    }
    return seen | {f"mass of {path}": np.log(mass + 1e-9) for path, mass in masses.items()}


def differences(one, other, tolerance=TOLERANCE):
    gaps = {
        key: float(np.abs(one[key] - other[key]).max()) if key in one and key in other else np.inf
        for key in {*one, *other}
    }
    return {key: round(gap, 4) for key, gap in sorted(gaps.items()) if not gap <= tolerance}


def dearest_route(report):
    return max((edit.route for edit in report.edits if edit.took_effect), key=list(Route).index)
