"""What the engine built, as figures that a renderer can draw without knowing any physics."""
