"""How often `compare` names the one parameter by which a noisy log from MuJoCo differs from the model.

logs.py [--seeds N]

The robot is an MJCF arm, converted by mujoco-usd-converter, and brought to its source by `compare --fix`.
"""

import argparse
import logging
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import mujoco
import numpy as np

from omni.ovstage_physics import apply_repair, compare, open_stage

sys.path.append(str(Path(__file__).parents[1] / "tests/support"))
from mjcf_models import converted

JOINTS, LINKS = ("pan", "lift", "elbow"), ("turret", "upper", "fore")
SECONDS, RATE, NOISE = 5, 50, 5e-4
ARM = """<mujoco model="arm"><option integrator="implicitfast" timestep="0.004"/>
<default><joint armature=".02" damping=".1" frictionloss=".05"/><geom type="capsule" size=".03" contype="0"/></default>
<worldbody><body name="post" pos="0 0 .5"><geom fromto="0 0 -.1 0 0 0" mass="5"/>
<body name="turret"><joint name="pan" axis="0 0 1"/><geom fromto="0 0 0 0 0 .1" mass="1"/>
<body name="upper" pos="0 0 .1"><joint name="lift" axis="0 1 0"/><geom fromto="0 0 0 .35 0 0" mass="2"/>
<body name="fore" pos=".35 0 0"><joint name="elbow" axis="0 1 0"/><geom fromto="0 0 0 .3 0 0" mass="1"/>
</body></body></body></body></worldbody><actuator>
<position joint="pan" kp="80" kv="6" forcerange="-30 30"/><position joint="lift" kp="150" kv="10" forcerange="-40 40"/>
<position joint="elbow" kp="40" kv="2" forcerange="-15 15"/></actuator></mujoco>"""
# Each kind of difference, and how the names of its columns end. MuJoCo has no speed limit.
KINDS = {
    "friction": ("friction", "FrictionEffort"),
    "armature": ("armature",),
    "mass": ("mass",),
    "stiffness": ("stiffness",),
    "damping": ("physics:damping",),
    "effort limit": ("maxForce",),
    "offset": (".position",),
    "delay": ("time",),
    "nothing": (),
}


def recorded(model: mujoco.MjModel, targets: np.ndarray, delay: float) -> tuple[np.ndarray, np.ndarray]:
    """The positions and the actuators' efforts at each row."""
    data, rows, substeps = mujoco.MjData(model), [], round(1 / RATE / model.opt.timestep)
    for step in range(len(targets) * substeps):
        rows += [] if step % substeps else [(data.qpos.copy(), data.actuator_force.copy())]
        data.ctrl[:] = targets[max(int(step / substeps - delay * RATE + 1e-6), 0)]
        mujoco.mj_step(model, data)
    return tuple(np.array(rows).transpose(1, 0, 2))


def write_log(kind: str, seed: int, file: Path) -> tuple[str, float]:
    """Gives the name of what was changed, and its true value in its column's units."""
    random, model = np.random.default_rng([seed, list(KINDS).index(kind)]), mujoco.MjModel.from_xml_string(ARM)
    times, index = np.arange(SECONDS * RATE) / RATE, int(random.integers(kind == "mass", 3))
    waves = np.sin(np.multiply.outer(times, random.uniform([[1.5], [5]], [[3], [8]], (2, 3))))
    targets, factor = 0.5 * waves[:, 0] + 0.15 * waves[:, 1], random.uniform(1.6, 2.5) ** random.choice([-1, 1])
    value = delay = offset = 0.0
    if kind == "friction":
        model.dof_frictionloss[index] = value = random.uniform(0.5, 1.5)
        model.dof_solimp[index, :2] = 0.999  # or MuJoCo's friction creeps
    elif kind == "armature":
        model.dof_armature[index] = value = random.uniform(0.1, 0.3)
    elif kind == "mass":
        model.body_inertia[index + 2] *= factor
        model.body_mass[index + 2] = value = model.body_mass[index + 2] * factor
    elif kind == "stiffness":
        model.actuator_gainprm[index, 0] *= factor
        model.actuator_biasprm[index, 1] *= factor
        value = np.radians(model.actuator_gainprm[index, 0])
    elif kind == "damping":
        model.actuator_biasprm[index, 2] *= factor
        value = np.radians(-model.actuator_biasprm[index, 2])
    elif kind == "effort limit":
        value = np.percentile(np.abs(recorded(model, targets, 0)[1][:, index]), random.uniform(80, 90))
        model.actuator_forcerange[index] = -value, value
    elif kind == "offset":
        value = np.degrees(offset := random.uniform(0.01, 0.05))
    elif kind == "delay":
        value = delay = 0.004 * random.integers(8, 25)
    positions = recorded(model, targets, delay)[0] + random.normal(0, NOISE, targets.shape) + offset * np.eye(3)[index]
    header = ",".join(["time", *(f"{joint}.{name}" for name in ("position_target", "position") for joint in JOINTS)])
    np.savetxt(file, np.column_stack([times, targets, positions]), "%.5f", ",", header=header, comments="")
    return "" if kind == "delay" else (LINKS if kind == "mass" else JOINTS)[index], float(value)


def attempt(source: Path, usd: Path, seed: int) -> list[tuple[str, str]]:
    logging.disable()
    (stage := open_stage(usd)).SetEditTarget(stage.GetSessionLayer())
    apply_repair(stage, compare(stage, source).repair)
    found = []
    for kind, endings in KINDS.items():
        name, value = write_log(kind, seed, log := source.with_name(f"{seed}.csv"))
        result = compare(stage, log)
        causes = [one for one in result.findings if one.confirmed_by]
        right = [one for one in causes if one.column.endswith(endings) and one.prim.endswith(name)]
        if kind == "nothing":
            score = "agrees" if result.agrees else "a false difference"
        elif len(right) == len(causes) == 1:
            score = "right" if abs(right[0].measured["fitted"] / value - 1) < 0.15 else "right, but over 15% off"
        else:
            score = "right, among others" if right else "wrong" if causes else "no cause"
        said = "; ".join(f"{one.prim}.{one.column} {one.measured}" for one in causes)
        found.append((score, f"{kind} of {name} is {value:.3g}, seed {seed}: {said} {result.runs[0].gap_left}"))
    return found


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1])
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        files = converted(Path(folder), {"arm": ARM})["arm"]
        jobs = [pool.submit(attempt, *files, seed) for seed in parser.parse_args().seeds]
        scores = [one for job in jobs for one in job.result()]
    print(*(f"{score}: {text}" for score, text in sorted(scores) if score not in ("right", "agrees")), sep="\n")
    print(*(f"{score:30}{count:4}" for score, count in Counter(score for score, _ in scores).items()), sep="\n")
