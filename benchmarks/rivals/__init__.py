"""The same detector behind the serving stacks that people would otherwise reach for."""
