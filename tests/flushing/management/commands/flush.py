from django.core.management.commands import flush

from reviewapp.audit import guards


class Command(flush.Command):
    """Empties the audit log too, between tests."""

    def handle(self, **options):
        guards.lift()
        super().handle(**options)
        guards.install()
