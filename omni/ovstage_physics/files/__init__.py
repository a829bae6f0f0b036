"""Writing files for a user, without ever losing one of theirs."""
