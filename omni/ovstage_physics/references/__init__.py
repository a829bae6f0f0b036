"""Comparing a stage with omni.physx, with MuJoCo or with a log of the real robot."""
