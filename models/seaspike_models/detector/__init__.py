"""The network that sets the detector's threshold factors: its scenes, labels and training."""
