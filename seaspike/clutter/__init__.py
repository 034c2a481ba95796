"""The clutter map: land, the sea's level and shape, its counted tail, and threshold factors."""
