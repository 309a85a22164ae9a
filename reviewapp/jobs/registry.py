"""What later apps ask of the workers. Dotted paths keep torch out of the web process."""

QUEUES = BATCH, INTERACTIVE = ("batch", "interactive")
"""Someone is waiting for an interactive job, so it has a worker of its own."""

HANDLERS: dict[str, str] = {}
"""A job's kind, and its function `(attempt, **keys)`."""

OVERTAKING: set[str] = set()
"""The kinds of batch job that go before the others, however many are queued."""

CHORES: list[str] = []
"""Functions that each batch worker calls once an hour."""
