"""How each learned model is made and evaluated."""
