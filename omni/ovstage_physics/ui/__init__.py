"""The inspector panel. Only `panel`, `cards`, `style`, `prim_tree` and `standalone` import omni.ui."""
