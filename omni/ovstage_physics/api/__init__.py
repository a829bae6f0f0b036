"""The public `Simulation` and `Articulations`, and the checks of their arguments."""
