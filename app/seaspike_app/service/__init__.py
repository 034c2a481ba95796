"""Streams, their order and their feeds: the service apart from HTTP."""
