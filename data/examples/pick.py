"""A controller for pick.usda: it closes the fingers until they stall, and then lifts."""


def pick(sim):
    gripper = sim.articulations(joints=["lift", "left_finger", "right_finger"])
    gripped_at = None

    def control(time):
        nonlocal gripped_at
        if gripped_at is None and time > 0.5 and abs(gripper.joint_velocities()[0, 1]) < 1e-3:
            gripped_at = time
        height = 0 if gripped_at is None else min(0.1 * (time - gripped_at), 0.15)
        gripper.set_position_targets([height, -0.03, 0.03])

    return control
