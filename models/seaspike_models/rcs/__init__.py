"""How the RCS classifiers are made and judged. Learning measured series needs no torch."""
