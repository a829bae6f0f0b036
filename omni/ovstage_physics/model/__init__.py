"""Plain types that every other layer shares. Imports nothing but NumPy."""
