"""Simulated poses back onto USD, live in a host or as a recording."""
