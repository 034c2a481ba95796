"""The K shape networks: their training data, their training and their evaluation."""
