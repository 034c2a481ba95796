"""How the RCS classifiers are made and evaluated. Users' own classes need no torch."""
