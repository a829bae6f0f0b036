"""Rows into ovstage and out again. The only importer of ovstage."""
