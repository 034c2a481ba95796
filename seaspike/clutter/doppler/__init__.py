"""The clutter map for Doppler integration. ``map.py`` runs it, and ``spectrum.py`` has its terms."""
