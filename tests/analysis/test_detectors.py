"""Each detector on synthetic signals, on both sides of its tolerance and at two rates of sampling."""

from dataclasses import replace

import numpy as np
import pytest
from synthetic import FLOOR, G, Sketch, X, Y, Z, body, joint, shape

from omni.ovstage_physics.analysis import tolerances as allowed
from omni.ovstage_physics.analysis.detectors import measures_of
from omni.ovstage_physics.analysis.symptom import Kind
from omni.ovstage_physics.model.axis import Mimic
from omni.ovstage_physics.model.control import AxisName

SERVO = {"has_drive": True, "stiffness": 100.0, "damping": 1.0}
SIGNALS = []


def shows(kind, onset=None):
    """The signal is drawn at `size` times the tolerance."""

    def register(draw):
        SIGNALS.append(pytest.param(kind, draw, onset, id=draw.__name__))
        return draw

    return register


def arm(sketch, elbow=None, direction=2, **values):
    base, link, tip = body("/base"), body("/link", (2, 0, 0), offset=(0.5, 0, 0)), body("/tip", (4, 0, 0))
    joints = [joint("/mount", None, base), joint("/hinge", base, link, "angular", direction, **values)]
    joints += [joint("/elbow", link, tip, "angular", **elbow)] if elbow else []
    sketch.add([base, link, *[tip] * bool(elbow)], *joints)


def crate(sketch, height=0.5, floor=FLOOR):
    sketch.fixed.append(floor)
    sketch.add([body("/crate", (0, 0, height))])


def gripper(sketch):
    """Its fingers press on a cube of 10 cm."""
    palm, part = body("/palm", (0, 0, 2)), body("/part", (0, 0, 1), (0.1, 0.1, 0.1))
    fingers = [body(name, (0, 0.06 * side, 1), (0.1, 0.02, 0.2)) for name, side in (("/left", 1), ("/right", -1))]
    slides = [joint(f"{one.path}_slide", palm, one, "linear", 1, **SERVO) for one in fingers]
    sketch.add([palm, *fingers], joint("/mount", None, palm), *slides)
    sketch.add([part])
    for finger, side in zip(fingers, (1, -1), strict=True):
        sketch.signals(f"{finger.path}_slide", targets=-0.02 * side, efforts=-2 * side)
        sketch.touch(finger.path, "/part", 2 * side * Y, at=(0, 0.05 * side, 1))


def cart(sketch, speeds=(5, 5), way=0.0, rise=0.0, stagger=0.0):
    """Its wheels have a radius of 0.2 m. `way` is how far each hub goes, as a share of what its wheel rolls."""
    chassis = body("/chassis", (0, 0, 0.2), (1, 0.5, 0.1))
    wheels = [
        body(name, (stagger * side, 0.5 * side, 0.2), (0.4, 0.1, 0.4)) for name, side in (("/left", 1), ("/right", -1))
    ]
    axles = [joint(f"{one.path}_axle", chassis, one, "angular", 1, has_drive=True, damping=9.0) for one in wheels]
    sketch.fixed.append(FLOOR)
    sketch.add([chassis, *wheels], *axles)
    sketch.move("/chassis", Z, rise)
    for wheel, speed, share in zip(wheels, speeds, np.broadcast_to(way, 2), strict=True):
        sketch.signals(f"{wheel.path}_axle", positions=speed * sketch.t, target_speeds=speed)
        sketch.move(wheel.path, X, share * 0.2 * speed * sketch.t, Y, speed * sketch.t)
        sketch.touch(wheel.path, "/floor")


@shows(Kind.OFF_TARGET, 1)
def a_servo_gives_under_its_load(sketch, size):
    arm(sketch, **SERVO)
    error = size * allowed.ANGLE * sketch.ramp()
    sketch.signals("/hinge", positions=error, efforts=-100 * error)


@shows(Kind.OFF_TARGET, 3)
def a_servo_leaves_its_path_by_more_than_its_gains_explain(sketch, size):
    arm(sketch, **SERVO | {"damping": 0.0})
    path = 0.05 * sketch.t
    sketch.signals(
        "/hinge", targets=path, positions=path + size * allowed.UNEXPLAINED_ERROR * allowed.ANGLE * sketch.ramp(3)
    )


@shows(Kind.BLOCKED, 2)
def a_servo_presses_on_something(sketch, size):
    arm(sketch, **SERVO)
    targets = size * allowed.BLOCKED_ERROR * allowed.ANGLE * sketch.ramp(2)
    sketch.signals("/hinge", targets=targets, efforts=100 * targets)
    sketch.touch("/link", "/floor", during=sketch.t > 2)


@shows(Kind.SWING)
def a_servo_swings(sketch, size):
    arm(sketch, **SERVO)
    swing = size * allowed.SWING_TRAVEL * allowed.ANGLE / 4 * np.sin(0.9 * 2 * np.pi * sketch.t)
    sketch.signals("/hinge", positions=swing, efforts=-100 * swing)


@shows(Kind.JITTER)
def a_servo_buzzes(sketch, size):
    arm(sketch, **SERVO)
    swing = size * allowed.SWING_TRAVEL * allowed.ANGLE / 30 * np.sin(5 * 2 * np.pi * sketch.t)
    sketch.signals("/hinge", positions=swing)


@shows(Kind.WHIP, 2)
def a_hinge_follows_a_whole_turn_of_its_target(sketch, size):
    arm(sketch, **SERVO)
    sketch.signals("/hinge", targets=-2 * np.pi * (sketch.t > 2), positions=-size * np.pi / 4 * sketch.ramp(2))


@shows(Kind.LIMP, 1)
def a_drive_with_no_stiffness_falls(sketch, size):
    arm(sketch, SERVO | {"limits": (-3, 3)}, has_drive=True, limits=(-3, 3))
    sketch.signals("/hinge", positions=size * allowed.LIMP_ERROR * allowed.ANGLE * sketch.ramp())


@shows(Kind.MIMIC_ERROR, 3)
def a_follower_leaves_its_leader(sketch, size):
    arm(sketch, {"mimic": Mimic(AxisName("/hinge", "angular"), -2, 0.1, "")})
    error = size * allowed.MIMIC_ERROR * allowed.ANGLE * sketch.ramp(3)
    sketch.signals("/hinge", positions=0.1 * sketch.t)
    sketch.signals("/elbow", positions=0.1 - 0.2 * sketch.t + error)


@shows(Kind.OFF_SPEED)
def a_motor_is_slow(sketch, size):
    arm(sketch, has_drive=True, damping=1.0, target_velocity=2.0)
    angles = 2 * (1 - size * allowed.SPEED_SHORTFALL) * sketch.t
    sketch.signals("/hinge", positions=angles)
    sketch.move("/link", angle=angles)


@shows(Kind.RESISTED)
def an_effort_is_taken_up(sketch, size):
    arm(sketch, friction=9.0)
    sketch.signals("/hinge", applied=2, efforts=2 * (1 - size * allowed.RESISTED_EFFORT))


@shows(Kind.STRETCH, 1)
def a_joint_is_forced_past_its_limit(sketch, size):
    arm(sketch, limits=(-2, 0))
    sketch.signals("/hinge", positions=size * allowed.ANGLE * sketch.ramp())


@shows(Kind.STRETCH)
def a_plain_joint_opens(sketch, size):
    arm(sketch, is_articulated=False)
    sketch.move("/link", Z, size * allowed.JOINT_GAP * sketch.mechanisms[0].size * sketch.ramp())


@shows(Kind.BREAK, 2)
def a_joint_breaks(sketch, size):
    arm(sketch, is_articulated=False, is_breakable=True)
    sketch.move("/link", about=Y, angle=size * allowed.BROKEN_ANGLE * sketch.ramp(2))


@shows(Kind.SLIP, 3)
def a_part_slips_in_a_grip(sketch, size):
    gripper(sketch)
    sketch.move("/part", -Z, size * allowed.SLIP * 0.1 * sketch.ramp(3))


@shows(Kind.TWIST, 3)
def a_part_turns_in_a_grip(sketch, size):
    gripper(sketch)
    sketch.move("/part", about=Y, angle=size * allowed.TWIST * sketch.ramp(3))


@shows(Kind.WHEELSPIN)
def wheels_spin(sketch, size):
    cart(sketch, way=allowed.HEADWAY / size)


@shows(Kind.OFF_COURSE)
def a_base_goes_straight_while_its_wheels_roll_a_turn(sketch, size):
    half = allowed.TURN / size
    cart(sketch, (4, 6), ((5 - half) / 4, (5 + half) / 6), stagger=0.3)


@shows(Kind.OFF_COURSE)
def a_base_on_one_axle_turns_less_than_it_is_told(sketch, size):
    half = 1 - size * allowed.VEER / (0.4 * allowed.HEADING_WINDOW)
    cart(sketch, (4, 6), ((5 - half) / 4, (5 + half) / 6))


@shows(Kind.BUMPING)
def a_base_bumps(sketch, size):
    cart(sketch, way=1, rise=size * allowed.BUMP * 0.2 / 2 * np.sin(20 * sketch.t))


@shows(Kind.TIPPING, 2)
def a_crate_tips(sketch, size):
    crate(sketch)
    sketch.touch("/crate", "/floor")
    sketch.move("/crate", about=Y, angle=size * allowed.TILT * sketch.ramp(2))


@shows(Kind.OVERLAP, 0)
def a_crate_starts_in_the_floor(sketch, size):
    crate(sketch)
    sketch.touch("/crate", "/floor", separation=-size * allowed.DEPTH * (sketch.t < 0.1))


@shows(Kind.SINKING, 1)
def a_crate_sinks(sketch, size):
    crate(sketch)
    sketch.touch("/crate", "/floor", separation=-size * 2 * allowed.DEPTH * sketch.ramp())


@shows(Kind.HOVERING)
def a_crate_rests_in_the_air(sketch, size):
    crate(sketch)
    sketch.touch("/crate", "/floor", separation=size * allowed.HOVER_GAP)


@shows(Kind.SLIDING, 1)
def a_crate_slides(sketch, size):
    crate(sketch)
    sketch.touch("/crate", "/floor", slip=10 * size * (abs(sketch.t - 1.05) < 0.07))
    sketch.move("/crate", X, size * sketch.ramp())


@shows(Kind.LAUNCH, 0)
def a_crate_sets_off(sketch, size):
    crate(sketch)
    sketch.move("/crate", X, size * sketch.ramp(0, 1), launch=size * X)


@shows(Kind.FLING, 1)
def a_crate_leaps(sketch, size):
    crate(sketch)
    sketch.move("/crate", Z, size * allowed.LEAP * sketch.ramp())


@shows(Kind.FLING, 0)
def a_crate_explodes(sketch, size):
    crate(sketch)
    sketch.move("/crate", X, size * allowed.EXPLOSION_SPEED * 0.1 * sketch.ramp(0))


@shows(Kind.SUSPENDED, 0)
def a_crate_hangs_in_the_air(sketch, size):
    crate(sketch, 500)
    sketch.move("/crate", -Z, (1 - size * (1 - allowed.LEAST_FALL)) * G * sketch.t**2 / 2)


@shows(Kind.FROZEN, 1)
def a_crate_stops_dead(sketch, size):
    crate(sketch)
    sketch.move("/crate", X, size * 0.1 * sketch.ramp(0, 1))


@shows(Kind.JITTER)
def a_crate_rattles(sketch, size):
    crate(sketch)
    sketch.move("/crate", Z, size * allowed.SHAKE / 2 * np.sin(15 * 2 * np.pi * sketch.t))


@shows(Kind.FALL_THROUGH, 1)
def a_crate_goes_through_the_floor(sketch, size):
    crate(sketch, 0.01)
    sketch.move("/crate", -Z, size * 0.25 * sketch.ramp())


@shows(Kind.ADRIFT)
def a_crate_falls_along_a_floor(sketch, size):
    crate(sketch, floor=shape("/floor", "", (400, 1, 400), (0, -0.5, 0)))
    sketch.mechanisms[0] = replace(sketch.mechanisms[0], bodies=(body("/crate", (0, 2, 0)),))
    sketch.move("/crate", -Z, size * 0.25 * G * sketch.t**2 / 2)


@shows(Kind.PASS_THROUGH, 2)
def a_link_goes_into_a_wall(sketch, size):
    arm(sketch, **SERVO)
    sketch.fixed.append(shape("/wall", "", (9, 1, 9), (0, 1.5, 0)))
    sketch.signals("/hinge", targets=0.01 * sketch.t, positions=0.01 * sketch.t)
    sketch.move("/link", Y, size * sketch.ramp(2))


@shows(Kind.BLOW_UP)
def a_pose_is_not_finite(sketch, size):
    crate(sketch)
    sketch.move("/crate", X, np.where((sketch.t == sketch.seconds) & (size > 1), np.nan, 0))


def symptoms(draw, size, rate=60):
    draw(sketch := Sketch(rate), size)
    return [one for one in measures_of([sketch.run()], bool) if one.is_present]


@pytest.mark.parametrize("rate", [60, 240])
@pytest.mark.parametrize(("kind", "draw", "onset"), SIGNALS)
def test_a_symptom_shows_above_its_tolerance_and_not_below(kind, draw, onset, rate):
    assert kind not in {one.kind for one in symptoms(draw, 0.8, rate)}
    (found,) = [one for one in symptoms(draw, 1.2, rate) if one.kind is kind]
    assert onset is None or found.onset == pytest.approx(onset, abs=0.15)


def test_every_kind_of_symptom_has_a_signal():
    assert {signal.values[0] for signal in SIGNALS} == set(Kind)


@pytest.mark.parametrize("commands_a_second", [8, 50])
@pytest.mark.parametrize(("lag", "is_symptom"), [(0.1, False), (0.6, True)])
def test_a_servo_may_lag_as_its_gains_say_however_often_it_is_told(commands_a_second, lag, is_symptom):
    def draw(sketch, size):
        arm(sketch, **SERVO | {"damping": 10.0})
        targets = np.floor(sketch.t * commands_a_second) / commands_a_second
        sketch.signals("/hinge", targets=targets, positions=(sketch.t - lag).clip(0), efforts=100.0)

    assert [one.kind for one in symptoms(draw, 1)] == [Kind.OFF_TARGET] * is_symptom


@pytest.mark.parametrize(("share", "is_symptom"), [(1, False), (0.5, True)])
def test_a_servo_has_time_to_follow_a_jump_but_not_to_stall(share, is_symptom):
    def draw(sketch, size):
        arm(sketch, **SERVO)
        sketch.signals("/hinge", targets=1.0 * (sketch.t > 1), positions=share * sketch.ramp(1, 1))

    assert [one.kind for one in symptoms(draw, 1)] == [Kind.OFF_TARGET] * is_symptom


def test_fingers_that_stall_on_a_part_are_no_symptom():
    assert symptoms(lambda sketch, size: gripper(sketch), 1) == []
