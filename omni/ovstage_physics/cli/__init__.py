"""The command line. Each command imports what it needs as it runs, so that `--help` answers at once."""
