"""Checking many files: finding them, running them in workers, and keeping the results."""
