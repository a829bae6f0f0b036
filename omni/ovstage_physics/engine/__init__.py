"""ChangeSets to ovstage and ovphysx, in this process or in a worker. The only layer that imports them."""
