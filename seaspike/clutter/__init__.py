"""Sea clutter: its simulation, its level along range and its shape."""
