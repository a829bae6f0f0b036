"""`sim.articulations`: its order, its commands, and its errors."""

import math
import subprocess
import sys
import warnings

import numpy as np
import pytest
import stage_editor
import stages
from edit_matrix import CASES
from mechanisms import METRES
from ovphysx.types import SimObjectType
from playing import layers
from stage_editor import BODY, COLLIDER, ROOT

from omni.ovstage_physics import InputError, Simulation, check
from omni.ovstage_physics.model.changeset import Quantity
from omni.ovstage_physics.model.control import Command, Orders
from omni.ovstage_physics.model.transforms import quaternion_of, rotation_matrices
from omni.ovstage_physics.simulation.tracing import Tracing

pytestmark = [pytest.mark.usefixtures("running_engine"), pytest.mark.engine]
REAL = ["anymal_c", "booster_t1", "robotiq_2f85"]


def many(count=3, is_floating=False):
    e = METRES.editor()
    for index in (10, 2, 1)[:count]:
        e.add(f"/env{index}", "Xform")
        stage_editor.arm(e, f"/env{index}/arm", 100 + 2 * index)
        if is_floating:
            e.remove(f"/env{index}/arm/mount")
    return e


def ball_jointed(e):
    e.add("/doll", "Xform", ROOT)
    for place, name in enumerate(("hip", "thigh", "shin", "foot")):
        e.add(f"/doll/{name}", "Sphere", BODY, COLLIDER, radius=0.05, at=(0.3 * place, 50, 5))
    e.add("/doll/mount", "PhysicsFixedJoint", body1="/doll/hip", localPos0=(0, 50, 5))
    e.add("/doll/ball", "PhysicsSphericalJoint", body0="/doll/hip", body1="/doll/thigh", localPos1=(-0.3, 0, 0))
    e.add("/doll/knee", "PhysicsJoint", body0="/doll/thigh", body1="/doll/shin", localPos1=(-0.3, 0, 0))
    for axis in ("transX", "transY", "transZ", "rotX"):
        e.set(
            "/doll/knee",
            f"PhysicsLimitAPI:{axis}",
            **{f"limit__{axis}__physics__low": 1, f"limit__{axis}__physics__high": -1},
        )
    e.add("/doll/slide", "PhysicsPrismaticJoint", body1="/doll/shin", body0="/doll/foot", localPos0=(-0.3, 0, 0))


def stirred(simulation):
    robots = simulation.articulations()
    robots.set_gains(stiffness=20, damping=1)
    robots.set_position_targets(np.random.default_rng(0).uniform(0.1, 0.4, len(robots.joint_names)))
    simulation.step(6)
    return robots


@pytest.mark.parametrize("name", REAL)
def test_joint_state_equals_that_of_ovphysx_s_wrapper(simulate, name):
    robots = stirred(simulation := simulate(stages.shared_asset(name)))
    names = simulation._pipeline.engine.store.names
    ours = {
        "jointPosition": np.degrees(robots.joint_positions()),
        "jointVelocity": np.degrees(robots.joint_velocities()),
    }
    for attribute, values in (ours | {"jointProjectedForce": robots.joint_efforts()}).items():
        with (
            warnings.catch_warnings(action="ignore"),
            simulation.physx.read_sync(SimObjectType.ARTICULATION_JOINT, [attribute]) as result,
        ):
            (group,) = result.groups
            joints = [names.path_to_string(one).rpartition("/")[2] for one in names.get_paths(group.prim_list)]
            theirs = {joint: float(tensor.numpy()[0]) for joint, tensor in zip(joints, group.tensors, strict=True)}
        assert dict(zip(robots.joint_names, values[0], strict=True)) == pytest.approx(theirs, rel=1e-6)
        assert len(set(theirs.values())) == len(theirs)


def link_poses(simulation, robots):
    bodies = simulation.bodies()
    return (np.array([bodies[link][name] for link in robots.link_paths[0]]) for name in ("position", "orientation"))


@pytest.mark.parametrize("name", [*REAL, "generated"])
def test_jacobians_agree_with_finite_differences_and_give_the_other_dynamics(simulate, name):
    stage = stage_editor.build(ball_jointed).stage if name == "generated" else stages.shared_asset(name)
    simulation = simulate(stage)
    robots = simulation.articulations() if name == "generated" else stirred(simulation)
    group, engine, count = robots._group, simulation._pipeline.engine, len(robots.joint_names)
    start, jacobian = robots.joint_positions()[0], robots.jacobians()[0][:, :, -count:]
    gravity, inertia = robots.gravity_efforts()[0], robots.mass_matrices()[0][-count:, -count:]
    links = [engine.values(link) for link in robots.link_paths[0]]
    for axis in range(count):
        poses = []
        for nudge in (-0.01, 0.01):
            nudged = (start + nudge * np.eye(count)[axis]) * group.to_usd
            engine.command(Orders([Command(Quantity.JOINT_POSITION, group.joints, nudged.ravel())]))
            poses.append(list(link_poses(simulation, robots)))
        (before, turn_before), (after, turn_after) = poses
        spin = (
            2 * quaternion_of(rotation_matrices(turn_before).transpose(0, 2, 1) @ rotation_matrices(turn_after))[:, :3]
        )
        np.testing.assert_allclose(np.hstack([after - before, spin]) / 0.02, jacobian[:, :, axis], atol=2e-3)
    expected_gravity, expected_inertia = np.zeros(count), np.zeros((count, count))
    for link, rows in zip(links, jacobian, strict=True):
        turn = rotation_matrices(np.array(link["orientation"]))
        linear = rows[:3] + np.cross(rows[3:].T, link["center_of_mass"] @ turn).T
        expected_gravity += link["mass"] * 9.81 * linear[2] * (not link["gravity_disabled"])
        expected_inertia += link["mass"] * linear.T @ linear + (turn @ rows[3:]).T @ np.reshape(
            link["inertia"], (3, 3)
        ) @ (turn @ rows[3:])
    np.testing.assert_allclose(gravity, expected_gravity, atol=1e-3 * np.abs(expected_gravity).max())
    np.testing.assert_allclose(inertia, expected_inertia, atol=1e-3 * inertia.max())


def test_a_joint_has_a_column_for_each_free_axis(simulate):
    simulation = simulate(stage_editor.build(ball_jointed).stage)
    doll = simulation.articulations("/doll")
    assert doll.joint_names == ["ball:rotX", "ball:rotY", "ball:rotZ", "knee:rotY", "knee:rotZ", "slide"]
    doll.set_gains(stiffness=1e4, damping=100)
    doll.set_position_targets(targets := [0.05, 0.1, -0.1, 0.2, -0.15, 0.3])
    simulation.step(60)
    assert doll.joint_positions()[0] == pytest.approx(targets, abs=0.01)


@pytest.mark.parametrize("isolated", [False, True])
@pytest.mark.parametrize("is_floating", [False, True])
def test_each_of_many_robots_is_driven_and_reset_on_its_own(simulate, isolated, is_floating):
    e = many(is_floating=is_floating)
    before, simulation, fresh = layers(e.stage), simulate(e.stage, isolated=isolated), simulate(e.stage)
    robots = simulation.articulations("/env*/arm")
    assert robots.paths == ["/env1/arm", "/env2/arm", "/env10/arm"] and sorted(robots.joint_names) == [
        "elbow",
        "shoulder",
    ]
    robots.set_gains(stiffness=1e5, damping=[1e3, 1e3], max_effort=math.inf)
    robots.set_position_targets(targets := [[-0.1, -0.2], [-0.3, -0.4], [-0.5, -0.6]])
    simulation.step(15)
    assert robots.joint_positions() == pytest.approx(np.array(targets), abs=0.02)
    robots.reset([1])
    untouched = fresh.articulations("/env2")
    assert robots.root_poses()[1] == pytest.approx(untouched.root_poses()[0], abs=1e-5)
    for one in (simulation, fresh):
        one.step(10)
    assert robots.joint_positions()[1] == pytest.approx(untouched.joint_positions()[0], abs=2e-3)
    assert robots.joint_positions()[::2] == pytest.approx(np.array(targets)[::2], abs=0.05)
    simulation.reset()
    simulation.step(10)
    assert robots.joint_positions()[0] == pytest.approx(untouched.joint_positions()[0], abs=2e-3)
    assert layers(e.stage) == before


@pytest.mark.parametrize("name", REAL)
def test_a_real_robot_that_is_reset_runs_as_from_a_fresh_start(simulate, name):
    used, fresh = (simulate(stages.shared_asset(name)) for _ in range(2))
    stirred(used).reset()
    for simulation in (used, fresh):
        simulation.step(10)
    np.testing.assert_allclose(used.poses().positions, fresh.poses().positions, atol=2e-3)


def bystander(e):
    METRES.pendulum(e, "/bystander", y=-70, is_level=True)


@pytest.mark.slow
def test_commands_hold_through_every_edit_of_the_matrix():
    """A robot with no drive of its own, which no edit is about, and the arm, which many are."""
    for name, case in CASES.items():
        e = stage_editor.build(*(case.exhibits or stage_editor.EVERYTHING), bystander)
        with Simulation(e.stage, "cpu") as simulation:
            commanded = {}
            for path in filter(e.stage.GetPrimAtPath, ("/bystander", "/arm")):
                robot = simulation.articulations(path)
                robot.set_gains(stiffness=5000, damping=100)
                robot.set_position_targets(-0.2)
                commanded |= dict.fromkeys(robot._group.joints)
            simulation.step(2)
            case.edit(e)
            authored = {
                edit.path
                for edit in simulation.sync().edits
                if any(":targetPosition" in column for column in edit.columns)
            }
            simulation.step()
            for joint in commanded.keys() - authored:
                held = simulation._pipeline.engine.values(joint)
                if joint.startswith("/bystander") or "target_position" in held:
                    assert held["target_position"] == pytest.approx(math.degrees(-0.2)) and held["stiffness"] > 0, (
                        name,
                        joint,
                    )


def test_a_command_ends_when_the_same_value_is_authored_and_follows_a_rename(simulate):
    e = many(1)
    simulation = simulate(e.stage)
    arm = simulation.articulations()
    arm.set_gains(stiffness=1e5, damping=1e3, max_effort=1e5)
    arm.set_position_targets(-0.3)
    e.set("/env10/arm/shoulder", drive__targetPosition=-45)
    e.rename("/env10", "/cell")
    simulation.step(30)
    assert arm.paths == ["/cell/arm"] and arm.joint_positions()[0] == pytest.approx([-math.pi / 4, -0.3], abs=0.01)
    e.set("/cell/arm/shoulder", drive__targetPosition=-10)
    arm.set_position_targets(-0.5)  # the later one wins, though no sync came between them
    simulation.step(30)
    assert arm.joint_positions()[0] == pytest.approx([-0.5, -0.5], abs=0.01)
    e.set("/cell/arm/elbow", jointEnabled=False)
    simulation.sync()
    with pytest.raises(InputError, match="has other axes"):
        arm.joint_positions()


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_commands_still_land_while_the_engine_drops_the_queries_that_piled_up(simulate, monkeypatch):
    monkeypatch.setattr("omni.ovstage_physics.engine.physx.objects._MOST_KEPT", 1)
    simulation = simulate(many().stage)
    arms = [simulation.articulations(f"/env{index}") for index in (1, 2, 10)]
    for _ in range(15):
        for index, arm in enumerate(arms, 1):
            arm.set_gains(stiffness=1e5, damping=1e3, max_effort=math.inf)
            arm.set_position_targets(-0.1 * index)
        simulation.step()
    assert [arm.joint_positions().mean() for arm in arms] == pytest.approx([-0.1, -0.2, -0.3], abs=0.02)


def test_every_command_wakes_a_sleeping_robot(simulate):
    for command in (lambda arm: arm.set_efforts(3), lambda arm: (arm.set_gains(50, 5), arm.set_position_targets(0.3))):
        METRES.pendulum(e := METRES.editor())
        simulation = simulate(e.stage)
        simulation.step(60)
        assert simulation.inspect("/pendulum/bob").engine["sleeping"]
        command(arm := simulation.articulations())
        simulation.step(10)
        assert arm.joint_positions()[0, 0] > 0.02


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (
            lambda robots: robots.set_position_targets([1, 2, 3]),
            r"shape \(3,\), which does not fit \(3, 2\).* shoulder, elbow",
        ),
        (lambda robots: robots.set_position_targets([0, math.nan]), "nan at .*elbow"),
        (lambda robots: robots.set_position_targets([0, 90]), "elbow is 90 rad.* degrees"),
        (lambda robots: robots.set_velocity_targets(math.inf), "finite"),
        (lambda robots: robots.set_efforts("hard"), "must be numbers"),
        (lambda robots: robots.set_gains(stiffness=5, damping=-1), "damping has -1"),
        (lambda robots: robots.reset([0, 3]), "from 0 to 2"),
        (lambda robots: robots.reset([0.5]), "from 0 to 2"),
    ],
)
def test_a_wrong_command_names_its_cause_and_changes_nothing(simulate, call, said):
    wronged, control = (simulate(many().stage) for _ in range(2))
    for simulation in (wronged, control):
        simulation.step(5)
    with pytest.raises(InputError, match=said):
        call(wronged.articulations())
    for simulation in (wronged, control):
        simulation.step(5)
    assert wronged.bodies() == control.bodies()


def test_other_wrong_calls_name_their_cause(simulate):
    ball_jointed(e := many())
    e.add("/lift", "Cube", BODY, kinematicEnabled=True)
    simulation = simulate(e.stage)
    for call, said in (
        (lambda: simulation.articulations("/envs/*"), "No articulation is at or below /envs/.*/env10/arm"),
        (simulation.articulations, "/doll and /env1/arm are not alike: only one has the axis ball"),
        (simulation.contacts, "contacts=True"),
        (lambda: simulation.apply_force("/doll", (0, 0, 1)), "not a rigid body. Did you mean /doll/"),
        (lambda: simulation.apply_force("/lift", (0, 0, 1)), "kinematic"),
        (lambda: simulation.apply_force("/doll/foot", 5), "three numbers"),
    ):
        with pytest.raises(InputError, match=said):
            call()
    simulation.articulations("/doll").set_position_targets(0.1)
    with pytest.warns(RuntimeWarning, match="/doll has no stiffness or damping"):
        simulation.step()


def test_a_worker_s_control_loop_is_one_round_trip(simulate, monkeypatch):
    simulation = simulate(many().stage, isolated=True)
    robots, engine, calls = simulation.articulations(), simulation._pipeline.engine, []
    real = engine._call
    monkeypatch.setattr(engine, "_call", lambda method, *arguments: calls.append(method) or real(method, *arguments))
    for _ in range(3):
        calls.clear()
        robots.set_position_targets(robots.joint_positions() + 0.001 * robots.joint_velocities())
        simulation.step()
    simulation.step(0)
    assert calls == ["step_and_read"]


@pytest.mark.slow
def test_a_run_on_the_cpu_never_imports_warp():
    script = f"""import sys
from omni.ovstage_physics import Simulation
with Simulation({str(stages.EXAMPLE)!r}, "cpu", contacts=True) as sim:
    sim.articulations().set_position_targets(0.1), sim.trace(5), sim.bodies(), sim.arrays()
    sim.contacts(), sim.findings()
print("warp" in sys.modules)"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "False\n"


def test_a_trace_has_what_each_step_gives_and_keeps_to_its_limit(simulate):
    traced, stepped, thinned = (
        simulate(stages.EXAMPLE, contacts=True, isolated=isolated) for isolated in (True, False, False)
    )
    trace = traced.trace(40)
    for sample in range(1, 41):
        stepped.step()
        assert np.array_equal(trace.positions[sample], stepped.arrays().positions)
        assert trace.joint_positions[sample] == pytest.approx(stepped.articulations().joint_positions()[0], abs=1e-6)
        forces = np.linalg.norm(trace.contacts.normal_forces[trace.contacts.samples == sample], axis=1)
        assert sorted(forces) == pytest.approx(sorted(contact.normal_force for contact in stepped.contacts()), rel=1e-4)
    assert trace.times[-1] == pytest.approx(traced.time) and len(forces)
    tracing = Tracing(thinned._pipeline, 1 / 60, most_bytes=20_000)
    thinned.step(40)
    few = tracing.finish()
    assert few.times == pytest.approx(trace.times[::4]) and np.array_equal(few.positions, trace.positions[::4])


def test_commands_outlive_an_edit_that_only_brings_or_clears_a_default(simulate):
    METRES.pendulum(e := METRES.editor(), is_level=True)
    simulation = simulate(e.stage)
    arm = simulation.articulations()
    arm.set_gains(stiffness=3000, damping=300)
    arm.set_position_targets(0.5)
    for edit in (
        lambda: e.set("/pendulum/hinge", "PhysicsDriveAPI:angular", drive__maxForce=500),
        lambda: e.unapply("/pendulum/hinge", "PhysicsDriveAPI:angular"),
    ):
        edit()
        simulation.step(90)
        assert arm.joint_positions()[0, 0] == pytest.approx(0.5, abs=0.01)


def test_articulations_under_one_root_prim_each_have_their_own_identity(simulate):
    (e := METRES.editor()).add("/all", "Xform", ROOT)
    for lane, name in enumerate("abc"):
        if name == "b":
            METRES.pendulum(e, "/all/b", lane, is_level=True)
        else:
            stage_editor.arm(e, f"/all/{name}", lane)
            e.set(f"/all/{name}/fore", mass=lane + 1)
        e.unapply(f"/all/{name}", ROOT)
    simulation = simulate(e.stage)
    a, b, c = (simulation.articulations(f"/all/{name}") for name in "abc")
    assert simulation.built().articulations == 3 and b.paths == ["/all/b/base"] and b.joint_names == ["hinge"]
    assert [robot.mass_matrices()[0, 0, 0] for robot in (a, b, c)] == pytest.approx([5, 0.5, 13], rel=0.01)
    assert [robot.root_poses()[0, 1] for robot in (a, b, c)] == pytest.approx([0, 1, 2])
    assert [one.id for one in check(e.stage, device="cpu").findings if one.id == "check-incomplete"] == []


def test_the_callers_order_holds_for_every_array(simulate):
    simulation = simulate(many(is_floating=True).stage)
    usual, own = stirred(simulation), simulation.articulations(joints=["arm/shoulder", "elbow"])
    assert own.joint_names == usual.joint_names[::-1] == ["shoulder", "elbow"]
    for read in ("joint_positions", "joint_velocities", "joint_efforts", "gravity_efforts", "joint_limits"):
        assert np.array_equal(getattr(own, read)(), getattr(usual, read)()[:, ::-1])
    columns = [*range(6), 7, 6]
    assert np.array_equal(own.jacobians(), usual.jacobians()[..., columns])
    assert np.array_equal(own.mass_matrices(), usual.mass_matrices()[:, columns][:, :, columns])
    own.set_gains([3, 5], [0.3, 0.5], [7, np.inf])
    assert np.allclose(usual.gains(), np.array([[5, 3], [0.5, 0.3], [np.inf, 7]])[:, None])
    with pytest.raises(InputError, match=r"elbw.*elbow"):
        simulation.articulations(joints=["elbw"])


def test_limits_are_in_radians_and_infinite_where_there_is_none(simulate):
    (e := many(1)).set("/env10/arm/shoulder", lowerLimit=-np.inf, upperLimit=np.inf)
    e.set("/env10/arm/elbow", lowerLimit=-90, upperLimit=45)
    assert np.allclose(simulate(e.stage).articulations().joint_limits(), [[[-np.inf, np.inf], [-np.pi / 2, np.pi / 4]]])


@pytest.mark.parametrize("isolated", [False, True])
def test_a_state_that_is_written_back_repeats_the_motion(simulate, isolated):
    robots = stirred(simulation := simulate(many(is_floating=True).stage, isolated=isolated))
    root, joints = (
        (robots.root_poses(), robots.root_velocities()),
        (robots.joint_positions(), robots.joint_velocities()),
    )
    assert root[1].shape == (3, 6) and (root[1][:, 2] < 0).all()
    first = simulation.trace(10)
    robots.set_root_state(*root)
    robots.set_joint_state(*joints)
    assert np.allclose(robots.root_velocities(), root[1], atol=1e-5)
    assert np.allclose(simulation.trace(10).positions, first.positions, atol=1e-3)


def test_a_commanded_target_is_not_taken_for_one_that_the_engine_refused(simulate):
    stirred(simulation := simulate(many(1).stage))
    column = simulation.inspect("/env10/arm/elbow").columns["drive:angular:physics:stiffness"]
    assert column.surprise == "a command has replaced it"
