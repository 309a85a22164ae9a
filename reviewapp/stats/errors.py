class RatingsError(ValueError):
    """A ratings table that cannot be used. The message is one line that gives the cause."""
