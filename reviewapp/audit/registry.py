"""What later apps add to the log, which knows none of their models."""

WITNESSES: dict[str, str] = {}
"""An action, and a function from its details to digests of the rows that it made."""
