"""A robot as the saved configuration of an Isaac Lab environment has it. Nothing of Isaac Lab is imported."""
