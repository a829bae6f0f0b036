"""Child processes: starting them, talking to them, and installing what they need. It knows no engine."""
