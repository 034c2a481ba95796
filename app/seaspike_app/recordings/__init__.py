"""A recording played as a radar would have sent it, for ``detect`` and ``send``."""
