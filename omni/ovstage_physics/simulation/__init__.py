"""The public `Simulation`, which joins population, planning, the engine and diagnosis."""
