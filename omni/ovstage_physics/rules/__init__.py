"""Every rule, with one file for each subject."""
