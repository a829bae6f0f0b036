"""The thresholds of all detectors. A fraction is of the mechanism's size, unless it says otherwise."""

import math

# A joint's tolerance is the least of these that apply. It is about the least error that a person would notice.
ANGLE = math.radians(6)
SLIDE_SHARE = 0.06
RANGE_SHARE = 0.15  # of the joint's range

# Tracking, as multiples of the joint's tolerance
UNEXPLAINED_ERROR = 0.5  # for the part of an error that stiffness and load do not explain
BLOCKED_ERROR = 0.25  # for a joint that is pressed against something that it does not grip
STANCE_ERROR = 3.5  # a leg gives under its robot's weight, and policies count on that
LIMP_ERROR = 3.0
MIMIC_ERROR = 1.0

# Seconds
LASTING = 0.2  # that an error must last
LONGEST_LAG = 0.3  # of a drive behind a smooth target, however much damping it has
SETTLING = 2.0  # for a joint to follow a jump in its target, while it keeps moving
JOLT = 0.5  # in which a jump in one joint's target may upset the others
COMMAND_PERIOD = 0.15  # targets that come at least this often are a path, and others jumps
STALL = 0.4
SPEED_WINDOW = 0.5
SWING_WINDOW = 1.5
ROLLING_WINDOW = 1.5
HEADING_WINDOW = 4.0
LANDING = 0.2  # in which what stands comes to rest
FREE_FALL = 0.5
SHORTEST_RUN = 0.25

SPEED_SHORTFALL = 0.3  # of a target velocity
RESISTED_EFFORT = 0.8  # of an applied effort
SWING_TRAVEL = 2.0  # times the joint's tolerance, to and fro within the window
BUZZ_TURNS = 12  # within the window
JOINT_GAP = 0.03
BROKEN_ANGLE = math.radians(10)

DEPTH = 0.1  # of the thinner of two colliders. At the start; later twice that
HOVER_GAP = 0.15
TILT = math.radians(25)
EXCESS_SPEED = 4.0  # times what falling, the start and the contacts account for
EXPLOSION_SPEED = 100.0  # m/s
LEAP = 0.6
LEAST_FALL = 0.3  # of a free fall
SHAKE = 0.01

SLIP = 0.5  # of the part's middle side
TWIST = math.radians(30)  # of a part in a grip
HEADWAY = 0.5  # of what the wheels roll
TURN = 0.2  # of the turn that the wheels roll
HEADING_SHARE = 0.25  # of the turns that a base on one axle is commanded to make
VEER = math.radians(25)
BUMP = 0.025  # of a wheel's radius
