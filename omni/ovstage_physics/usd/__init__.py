"""USD's files and layers: opening, sizing, watching and overlaying them. It knows no physics."""
