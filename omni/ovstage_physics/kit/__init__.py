"""The Kit extension."""
