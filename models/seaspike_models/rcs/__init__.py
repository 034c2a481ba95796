"""How the RCS classifiers are made and judged. Only `measured` works without torch."""
