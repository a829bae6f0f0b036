"""What changed physically between two stages."""
