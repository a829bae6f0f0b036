"""Against measured motion: the real robot is the model with one value changed."""

import json

import numpy as np
import pytest
import stages
import workshop
from fault_kinds import AXIS, AXIS_API, DRIVE
from workshop import Shop

from omni.ovstage_physics import InputError, Simulation, compare
from omni.ovstage_physics.rollout.logs import opened

pytestmark = [pytest.mark.engine, pytest.mark.slow]
JOINTS, RATE = ["pan", "shoulder", "elbow"], 30
TIMES = np.arange(3 * RATE) / RATE
TARGETS = np.column_stack([0.5 * np.sin(3 * TIMES), -0.3 * (1 - np.cos(4 * TIMES)), 0.6 * np.sin(5 * TIMES)])


def model(meters=1):
    workshop.arm(shop := Shop(1, meters))
    return shop


def measured(shop, late=0):
    rows = []
    with Simulation(shop.stage, "cpu") as sim:
        arm = sim.articulations(joints=JOINTS)
        for index in range(len(TIMES)):
            rows.append(arm.joint_positions()[0])
            arm.set_position_targets(TARGETS[max(index - late, 0)])
            sim.step(60 // RATE)
    return np.array(rows) + np.random.default_rng(0).normal(0, 5e-4, TARGETS.shape)


def as_csv(positions, folder):
    header = ",".join(["time", *(f"{joint}.{name}" for name in ("position_target", "position") for joint in JOINTS)])
    np.savetxt(file := folder / "log.csv", np.c_[TIMES, TARGETS, positions], delimiter=",", header=header, comments="")
    return file


def as_bag(positions, file):
    from rosbags import rosbag1, rosbag2
    from rosbags.typesys import Stores, get_typestore

    is_old, kind = file.suffix == ".bag", "sensor_msgs/msg/JointState"
    store, none = get_typestore(Stores.ROS1_NOETIC if is_old else Stores.LATEST), np.zeros(0)
    with (
        rosbag1.Writer(file)
        if is_old
        else rosbag2.Writer(file, version=9, storage_plugin=rosbag2.StoragePlugin.MCAP) as bag
    ):
        for topic, rows in (("/joint_states", positions), ("/joint_commands", TARGETS)):
            connection = bag.add_connection(topic, kind, typestore=store)
            for time, row in zip((1.7e9 + TIMES).tolist(), rows, strict=True):
                stamp = store.types["builtin_interfaces/msg/Time"](int(time), round(time % 1 * 1e6) * 1000)
                header = store.types["std_msgs/msg/Header"](*[0] * is_old, stamp, "")
                message = store.types[kind](header, JOINTS, row.copy(), none, none)
                serialize = store.serialize_ros1 if is_old else store.serialize_cdr
                bag.write(connection, int(time * 1e9), serialize(message, kind))
    return file


def cause_of(result):
    assert not result.agrees and "motion-differs" not in [one.id for one in result.findings]
    (cause,) = (finding for finding in result.findings if finding.confirmed_by)
    return cause


@pytest.mark.parametrize(
    ("prim", "column", "value", "api", "meters"),
    [
        ("/arm/elbow", f"{AXIS}armature", 0.8, AXIS_API, 1),
        ("/arm/shoulder", f"{DRIVE}maxForce", 28e4, None, 0.01),
        ("/arm/pan", f"{AXIS}maxJointVelocity", 60.0, AXIS_API, 1),
        ("/arm/fore", "physics:mass", 4.0, None, 1),
    ],
)
def test_the_parameter_is_named_and_fitted(prim, column, value, api, meters, tmp_path):
    (real := model(meters)).set(prim, column, value, api)
    cause = cause_of(compare(model(meters).stage, as_csv(measured(real), tmp_path)))
    assert (cause.prim, cause.column, cause.measured["fitted"]) == (prim, column, pytest.approx(value, rel=0.15))


def test_the_model_s_own_motion_agrees(tmp_path):
    result = compare(model().stage, as_csv(measured(model()), tmp_path))
    assert (result.agrees, result.findings, result.repair) == (True, [], ())


def test_an_encoder_s_offset_is_named_at_its_column(tmp_path):
    cause = cause_of(compare(model().stage, log := as_csv(measured(model()) + np.radians([0, 0, 2]), tmp_path)))
    assert (cause.file, cause.column) == (str(log), "elbow.position")
    assert cause.measured["fitted"] == pytest.approx(2, rel=0.05)


def test_a_delay_is_the_same_from_a_csv_and_from_each_kind_of_bag(tmp_path):
    positions = measured(model(), late=3)
    folder = as_bag(positions, tmp_path / "ros2")
    for log in (as_csv(positions, tmp_path), as_bag(positions, tmp_path / "ros1.bag"), folder, *folder.glob("*.mcap")):
        cause = cause_of(compare(model().stage, log))
        assert (cause.column, cause.measured["fitted"]) == ("time", pytest.approx(3 / RATE, abs=0.002))


def test_two_that_the_log_cannot_tell_apart_are_both_given(tmp_path):
    real, ours = model(), model()
    for shop, mass in ((real, 3), (ours, 1)):
        shop.body("/arm/cover", mass, (0.5, 0, 0.7), (0.36, 0.06, 0.06), (0.22, 0, 0))
        shop.joint("/arm/screws", "Fixed", "/arm/fore", "/arm/cover")
        shop.set("/arm", "physxArticulation:enabledSelfCollisions", False, "PhysxArticulationAPI")
    cause = cause_of(compare(ours.stage, as_csv(measured(real), tmp_path)))
    assert "cannot tell" in cause.message
    assert {(cause.prim, cause.column), *cause.alternatives} == {
        (f"/arm/{one}", "physics:mass") for one in ("fore", "cover")
    }


def test_a_fit_that_leaves_much_of_the_gap_is_not_confirmed(tmp_path):
    positions = measured(model())
    positions[:, 2] = 0.8 * positions[:, 2] + 0.08 * np.sign(np.sin(9 * TIMES))
    result = compare(model().stage, as_csv(positions, tmp_path), budget=9000)
    assert not any(one.confirmed_by for one in result.findings) and result.repair == ()
    assert "motion-differs" in [one.id for one in result.findings]


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("log.csv", "time,pan.position_target\n0,0\n1,1", "no measured position"),
        ("log.csv", "time,knee.position_target,knee.position\n0,0,0", "knee is no joint that moves"),
        ("log.csv", "time,pan.position_target,pan.position\n0,0,0\n1,1,1", "Record a longer motion"),
        ("other.usda", "#usda 1.0", "For two USD files, use diff"),
        ("log.mcap", "not a bag", "cannot be read as a ROS bag"),
    ],
)
def test_a_log_that_cannot_serve_is_refused(name, text, said, tmp_path):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=said):
        compare(model().stage, tmp_path / name)


@pytest.mark.parametrize("index", range(4))
def test_the_shared_logs(index):
    name, expected = list(json.loads(stages.shared("logs/expected.json").read_text()).items())[index]
    result = compare(stages.shared(f"logs/{name}.usda"), stages.shared(f"logs/{name}.csv"))
    assert result.agrees == (not expected["prims"])
    if expected["prims"]:
        assert (cause := cause_of(result)).prim in expected["prims"] and cause.column in expected["attributes"]
        assert cause.measured["fitted"] == pytest.approx(expected["true_value"], rel=0.15)


def test_a_controller_s_state_and_a_trajectory_give_commands(tmp_path):
    from rosbags import rosbag2
    from rosbags.typesys import Stores, get_types_from_msg, get_typestore

    store, state = get_typestore(Stores.LATEST), "control_msgs/msg/JointTrajectoryControllerState"
    point = "trajectory_msgs/JointTrajectoryPoint"
    store.register(
        get_types_from_msg(f"std_msgs/Header header\nstring[] joint_names\n{point} reference\n{point} feedback", state)
    )
    kinds, none = store.types, np.zeros(0)
    header = kinds["std_msgs/msg/Header"](kinds["builtin_interfaces/msg/Time"](5, 0), "")

    def at(seconds, angle):
        since = kinds["builtin_interfaces/msg/Duration"](seconds, 0)
        return kinds["trajectory_msgs/msg/JointTrajectoryPoint"](np.array([angle]), none, none, none, since)

    messages = {
        "/arm/controller_state": kinds[state](header, ["pan"], at(0, 0.5), at(0, 0.25)),
        "/arm/joint_trajectory": kinds["trajectory_msgs/msg/JointTrajectory"](
            header, ["elbow"], [at(0, 0.0), at(2, 1.0)]
        ),
    }
    with rosbag2.Writer(tmp_path / "bag", version=9) as bag:
        for topic, message in messages.items():
            connection = bag.add_connection(topic, message.__msgtype__, typestore=store)
            bag.write(connection, 5 * 10**9, store.serialize_cdr(message, message.__msgtype__))
    table = opened(tmp_path / "bag")
    assert [one.header for one in table.columns] == ["pan.position_target", "pan.position", "elbow.position_target"]
    assert table.values[0].tolist() == [0.5, 0.25, 0] and table.values[:, 2] == pytest.approx(table.times / 2)
