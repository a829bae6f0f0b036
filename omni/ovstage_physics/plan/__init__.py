"""Old and new rows to a ChangeSet. Pure: it reads no stage and calls no engine."""
