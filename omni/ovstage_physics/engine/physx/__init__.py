"""The physics backend. The only importer of ovphysx and Warp."""
