"""What later apps ask of the workers. Dotted paths keep torch out of the web process."""

HANDLERS: dict[str, str] = {}
"""A job's kind, and its function `(attempt, **keys)`."""

CHORES: list[str] = []
"""Functions that each worker calls once an hour."""
