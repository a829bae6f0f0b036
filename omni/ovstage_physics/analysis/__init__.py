"""What a run shows: its mechanisms, its symptoms, and the suspects for them."""
