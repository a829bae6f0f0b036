"""Finding the cause of a symptom, by running the stage again with one thing changed."""
