"""The six CFAR detectors: background levels, decisions and threshold factors."""
