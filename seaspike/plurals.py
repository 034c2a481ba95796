"""Numbers of things, in words."""


def counted(number: int, thing: str) -> str:
    """Such as "1 plot" and "2,048 cells"."""
    return f"{number:,} {thing}{'' if number == 1 else 's'}"
