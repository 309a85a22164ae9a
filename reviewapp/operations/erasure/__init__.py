"""Erasing a withdrawn patient's case, and archiving or deleting a study."""
