"""USD to rows: which prims get one, with which columns, and what an edit makes dirty."""
