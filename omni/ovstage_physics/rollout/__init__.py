"""Running a scenario on a private stage, and the sources of its commands."""
