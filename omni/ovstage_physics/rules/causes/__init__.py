"""The causes that a rerun can confirm."""
