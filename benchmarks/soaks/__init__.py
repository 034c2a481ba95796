"""The parts of the soak. Each has a ``run`` that returns its checks."""

Check = tuple[str, str, bool]  # what must hold, what was measured, and whether it held
