"""What the engine built, as meshes that a renderer can draw without knowing any physics."""
