"""One formatter for each kind of output."""
