"""The public `check`, and what is built on it: fixes, baselines and the doctor."""
