"""The pipeline from a stage to the engine: population, planning, stepping and commands."""
