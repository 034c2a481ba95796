"""The clutter map for Doppler. ``map.py`` runs it, and ``spectrum.py`` defines its terms."""
