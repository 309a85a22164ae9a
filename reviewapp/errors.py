"""The one error that services raise."""


class Refusal(Exception):  # noqa: N818 - a refusal is an expected answer, not a fault
    """What was asked cannot be done. The message is one plain line for the person who asked."""
