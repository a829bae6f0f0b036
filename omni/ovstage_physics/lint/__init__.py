"""Rows, the contract and what the engine built, joined into inspections and findings."""
