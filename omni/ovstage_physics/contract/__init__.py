"""What ovphysx reads from the rows and what it makes of them, as data."""
