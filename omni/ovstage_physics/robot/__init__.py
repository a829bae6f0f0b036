"""A test bench for robots: the data sheet, the tests, and the gains that `tune` works out."""
