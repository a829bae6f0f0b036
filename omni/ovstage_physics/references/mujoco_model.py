"""MuJoCo, running the MJCF from which the stage was converted."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ..analysis.robot_model import RobotModel
from ..contract.joint_columns import STATE
from ..contract.scene import simulated_scenes, step_rate
from ..lint.contexts import StageContext
from ..lint.repairs import assigned, editable, with_value
from ..lint.rule import Hit
from ..lint.wording import listed
from ..model import names
from ..model.cells import Array
from ..model.changeset import Quantity
from ..model.command_log import Channel, CommandLog
from ..model.errors import InputError
from ..model.finding import Finding
from ..model.paths import ROOT, name_of, parent_of
from ..model.repair import Opinion, Repair, Verb
from ..model.scenario import Scenario
from ..model.transforms import compose, quaternion_of, rigid
from ..rules import RULES
from .motion import Motion, Tolerance, stride_for
from .mujoco_pairs import pair_differences
from .mujoco_parts import Parts, actuators_on, built_values, mujoco_module, parts_of
from .reference import Bench, Difference, without
from .simulators import Staging
from .values import Setting, difference_of, value_differences

_SHORT_NAME = "MuJoCo"
_NUDGE_RADIANS, _NUDGE_METRES = math.radians(0.1), 2e-4  # more than omni.physx's, since the solvers differ more
_IMMOVABLE = 1e12  # an armature that holds a free base
_MOST_LISTED = 8


class Mujoco:
    tolerance = Tolerance(0.01, math.radians(3), share=0.03, seconds=1 / 60)
    reads_usd = False

    def __init__(self, file: Path) -> None:
        self._mujoco, self._file = mujoco_module(), file
        self.name = f"MuJoCo {self._mujoco.__version__} on {file.name}"
        self._model = self._compiled()
        self._parts: Parts
        self._touched: set[tuple[int, int]] = set()  # the geoms

    def start(self, bench: Bench) -> tuple[Scenario, list[Finding]]:
        stage, ours = bench.read(Scenario())
        self._parts = parts = parts_of(self._model, stage, ours)
        if not parts.bodies:
            theirs = listed(filter(None, (self._model.body(index).name for index in range(self._model.nbody))))
            raise InputError(f"{self._file} has {theirs}, and the stage has no body of such a name. Name its own MJCF.")
        remarks = []
        if parts.ours_alone or parts.theirs_alone:
            sides = (("the stage", map(name_of, parts.ours_alone)), (self._file.name, parts.theirs_alone))
            alone = ((side, list(own)) for side, own in sides)
            message = " ".join(f"Only {side} has {listed(own, _MOST_LISTED)}." for side, own in alone if own)
            remarks.append(RULES["not-compared"].finding(Hit(message, prims=tuple(parts.ours_alone))))
        if repair := tuple(self._starting_pose(stage, ours, self._data(self._model))):
            pose = f"its keyframe {self._model.key(0).name or 0}" if self._model.nkey else "another pose"
            prims = tuple(dict.fromkeys(opinion.prim for opinion in repair))
            hit = Hit(f"MuJoCo starts from {pose}, and so does this comparison.", prims=prims, repair=repair)
            remarks.append(RULES["start-differs"].finding(hit))
        return Scenario(edits=(repair,)), remarks

    def motion(self, bench: Bench, staging: Staging, *, is_nudged: bool = False) -> Motion:
        mujoco, log, model = self._mujoco, staging.scenario.commands, self._compiled(staging)
        assert isinstance(log, CommandLog)
        data, bodies, dt = self._data(model), list(self._parts.bodies.values()), model.opt.timestep
        if is_nudged:
            is_slide = model.jnt_type[model.dof_jntid] == mujoco.mjtJoint.mjJNT_SLIDE.value
            nudge = np.random.default_rng(1).uniform(-1, 1, model.nv) * np.where(
                is_slide, _NUDGE_METRES, _NUDGE_RADIANS
            )
            mujoco.mj_integratePos(model, data.qpos, nudge * (model.dof_armature < _IMMOVABLE), 1.0)
        controls, efforts = self._controls(model, data, log, is_ours=staging.is_held)
        steps = math.ceil(staging.scenario.seconds / dt - 1e-6)
        stride, poses = stride_for(steps, len(bodies)), []
        for step, row in enumerate(log.times.searchsorted((np.arange(steps + 1) + 0.01) * dt, "right") - 1):
            data.ctrl[:], data.qfrc_applied[:] = controls[row], efforts[row]
            mujoco.mj_step(model, data)  # which leaves the poses and the contacts from before the step
            if step % stride == 0:
                poses.append(np.hstack([data.xpos[bodies], data.xquat[bodies]]))
                self._touched.update(map(tuple, data.contact.geom.tolist()) if staging.floor is None else ())
        frames = compose(np.ones(3), np.array(poses)[..., [4, 5, 6, 3]], np.array(poses)[..., :3]) @ self._parts.world
        times = np.arange(len(poses)) * dt * stride
        return Motion(times, tuple(self._parts.bodies), frames[..., 3, :3], quaternion_of(frames))

    def differences(self, bench: Bench, scenario: Scenario) -> list[Difference]:
        """The fixes of `check` come first: they do what the settings that the conversion kept say."""
        found = [Difference.of(finding) for finding in bench.audit(scenario) if finding.repair]
        stage, ours = bench.read(without(found, scenario))
        theirs = built_values(self._model, self._data(self._model), self._parts)
        found += value_differences(stage, ours, theirs, _SHORT_NAME)
        found += (difference_of(stage, [setting], _SHORT_NAME) for setting in self._scene_settings(stage, ours))
        contacts = bench.rollout(without(found, scenario), with_contacts=True).trace.contacts
        touching = {(pair.collider, pair.other_collider) for pair in contacts.pairs} if contacts else set()
        stage, ours = bench.read(without(found, scenario))
        return found + list(pair_differences(self._model, self._parts, stage, self._touched, touching))

    def caveat(self, staging: Staging) -> str:
        model, log = self._model, staging.scenario.commands
        commanded = [self._parts.axes[channel.axis] for channel in log.commands] if isinstance(log, CommandLog) else []
        modelled = sum(len(actuators_on(model, joint)) for joint in self._parts.axes.values())
        has = {
            "MuJoCo's soft contacts (solref, solimp)": self._touched and not staging.is_held,
            "a joint's spring beside the commands of its servo": np.any(model.jnt_stiffness[commanded]),
            "actuators that are not linear, or not on a joint": modelled < model.nu,
            "the dynamics of its actuators (dyntype)": model.actuator_dyntype.any(),
            "its tendons": model.ntendon,
            "its soft equality constraints": model.neq,
            "a gravcomp other than 0 or 1": (model.body_gravcomp * (1 - model.body_gravcomp)).any(),
            "its fluid forces (density, viscosity)": model.opt.density or model.opt.viscosity,
        }
        lost = [what for what, is_there in has.items() if is_there]
        return f"No layer can give {listed(lost, len(has))}." if lost else ""

    def _compiled(self, staging: Staging | None = None) -> Any:
        mujoco = self._mujoco
        try:
            spec = mujoco.MjSpec.from_file(str(self._file))
            if staging and staging.floor is not None:
                height = staging.floor - float(self._parts.world[3, :3] @ self._parts.world[2, :3])
                every = 2**31 - 1
                plane = {"type": mujoco.mjtGeom.mjGEOM_PLANE, "size": [0, 0, 1], "pos": [0, 0, height]}
                spec.worldbody.add_geom(**plane, friction=[0.5, 0, 0], contype=every, conaffinity=every)
            model = spec.compile()
        except (ValueError, mujoco.FatalError) as error:
            reason = " ".join(str(error).split())
            raise InputError(f"MuJoCo cannot load {self._file}: {reason}. Check that it opens in MuJoCo.") from None
        model.opt.disableflags |= (
            mujoco.mjtDisableBit.mjDSBL_AUTORESET.value
        )  # or a blow-up would look like a new start
        if staging and staging.is_held:
            model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONTACT.value
            model.dof_armature[model.jnt_type[model.dof_jntid] == mujoco.mjtJoint.mjJNT_FREE.value] = _IMMOVABLE
        return model

    def _data(self, model: Any) -> Any:
        data = self._mujoco.MjData(model)
        if model.nkey:
            self._mujoco.mj_resetDataKeyframe(model, data, 0)
        self._mujoco.mj_kinematics(model, data)
        return data

    def _controls(self, model: Any, data: Any, log: CommandLog, *, is_ours: bool) -> tuple[Array, Array]:
        """For each row: the actuators' controls, and the efforts for joints that have no motor.

        A drive stands for a joint's spring too, so a motion of our own moves that spring's rest with the target.
        """
        controls, efforts = np.tile(data.ctrl, (len(log.times), 1)), np.zeros((len(log.times), model.nv))
        for axis in {channel.axis for channel in log.commands}:
            if (joint := self._parts.axes.get(axis)) is None:
                if is_ours:
                    continue
                raise InputError(f"{log.name} commands {axis.joint}, and {self._file} has no hinge or slide so named.")
            position, velocity, effort = (
                log.held(Channel(axis, quantity))
                for quantity in (Quantity.TARGET_POSITION, Quantity.TARGET_VELOCITY, Quantity.APPLIED_EFFORT)
            )
            actuators, zero = actuators_on(model, joint), model.qpos0[model.jnt_qposadr[joint]]
            servos = [actuator for actuator in actuators if actuator.stiffness]
            if not servos and not np.isnan(position).all() and not is_ours:
                raise InputError(
                    f"{log.name} has position targets for {name_of(axis.joint)}, which has no position actuator in "
                    f"{self._file}. Give it one, or record the efforts."
                )
            for servo in (actuator for actuator in actuators if actuator.stiffness or actuator.damping):
                held = (
                    servo.stiffness * (position + zero) if servo.stiffness else np.where(np.isnan(velocity), np.nan, 0)
                )
                wanted = servo.control_for(held + servo.damping * np.nan_to_num(velocity))
                controls[:, servo.column] = np.where(np.isnan(wanted), controls[:, servo.column], wanted)
            if motor := next(
                (actuator for actuator in actuators if not (actuator.stiffness or actuator.damping)), None
            ):
                wanted = motor.control_for(effort)
                controls[:, motor.column] = np.where(np.isnan(wanted), controls[:, motor.column], wanted)
            else:
                efforts[:, model.jnt_dofadr[joint]] = np.nan_to_num(effort)
            if is_ours:
                stretch = np.nan_to_num(position + zero - model.qpos_spring[model.jnt_qposadr[joint]])
                efforts[:, model.jnt_dofadr[joint]] += np.ravel(model.jnt_stiffness[joint])[0] * stretch
        return controls, efforts

    def _starting_pose(self, stage: StageContext, ours: RobotModel, data: Any) -> Iterator[Opinion]:
        model, units = self._model, stage.units
        for axis, joint in self._parts.axes.items():
            prim, address = stage.prim(axis.joint), model.jnt_qposadr[joint]
            state = {
                "position": data.qpos[address] - model.qpos0[address],
                "velocity": data.qvel[model.jnt_dofadr[joint]],
            }
            for name, value in state.items():
                column = f"state:{axis.instance}:physics:{name}"
                own = prim.parsed(column) if prim.instances(STATE) else 0.0
                value = float(value / units.si_factor(Quantity.JOINT_POSITION, axis.is_angular))
                if not math.isclose(own, value, rel_tol=1e-5, abs_tol=1e-6):
                    yield from with_value(prim, column, value, api=f"{STATE}:{axis.instance}")
        for base in (
            mechanism.base
            for mechanism in ours.mechanisms
            if not mechanism.mounts and mechanism.base.path in self._parts.bodies
        ):
            body, prim = self._parts.bodies[base.path], stage.prim(base.path)
            pose = compose(np.ones(3), data.xquat[body][[1, 2, 3, 0]], data.xpos[body]) @ self._parts.world
            if not np.allclose(pose, base.pose, atol=1e-5):
                pose[3, :3] /= units.meters_per_unit
                world = prim.world @ np.linalg.inv(rigid(prim.world)) @ pose
                local = world @ np.linalg.inv(stage.prim(parent_of(base.path)).world)
                yield from editable(
                    prim,
                    assigned(base.path, "xformOp:transform", local.ravel().tolist(), "matrix4d"),
                    assigned(base.path, "xformOpOrder", ["xformOp:transform"], "token[]"),
                )
            if model.body_dofnum[body] == 6 and (speeds := data.qvel[model.body_dofadr[body] :][:6]).any():
                spin = speeds[3:] @ pose[:3, :3]
                linear = speeds[:3] @ self._parts.world[:3, :3] + np.cross(spin, base.centre @ pose[:3, :3])
                # USD has both in the body's own frame.
                own_linear, own_spin = pose[:3, :3] @ linear / units.meters_per_unit, np.degrees(speeds[3:])
                yield from with_value(prim, "physics:velocity", own_linear.tolist(), "vector3f")
                yield from with_value(prim, "physics:angularVelocity", own_spin.tolist(), "vector3f")

    def _scene_settings(self, stage: StageContext, ours: RobotModel) -> Iterator[Setting]:
        model, path = self._model, next(iter(simulated_scenes(stage.rows) or stage.rows.of_type(names.SCENE)), None)
        scene = stage.prim(path or "/PhysicsScene")
        made: Repair = () if path else (Opinion(scene.path, Verb.DEFINE, names.SCENE),)
        if (old := step_rate(stage.rows)) != (new := max(1, round(1 / model.opt.timestep))):
            column = "physxScene:timeStepsPerSecond"
            repair = (Opinion(scene.path, Verb.APPLY, names.PHYSX_SCENE), assigned(scene.path, column, new, "uint"))
            yield Setting(path or ROOT, column, float(old), float(new), (*made, *repair))
        is_on = not model.opt.disableflags & self._mujoco.mjtDisableBit.mjDSBL_GRAVITY.value
        pull, metres = model.opt.gravity @ self._parts.world[:3, :3] * is_on, stage.units.meters_per_unit
        if not np.allclose(pull, ours.gravity, atol=0.01):
            size = float(np.linalg.norm(pull))
            direction = (pull / size).tolist() if size else list(stage.units.down)
            repair = (
                assigned(scene.path, names.GRAVITY_MAGNITUDE, size / metres, "float"),
                assigned(scene.path, names.GRAVITY_DIRECTION, direction, "vector3f"),
            )
            column = names.GRAVITY_DIRECTION if math.isclose(size, ours.g, rel_tol=1e-3) else names.GRAVITY_MAGNITUDE
            old_pull, new_pull = ((gravity / metres).tolist() for gravity in (ours.gravity, pull))
            yield Setting(path or ROOT, column, old_pull, new_pull, (*made, *repair))
