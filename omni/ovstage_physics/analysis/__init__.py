"""Symptoms and effort budgets, from a Trace and a RobotModel. It is pure NumPy, in SI units, radians and seconds."""
