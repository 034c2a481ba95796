"""Classifying targets from histograms of their radar cross section (RCS)."""
