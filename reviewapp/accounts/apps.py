from importlib import import_module

from django.apps import AppConfig


class AccountsConfig(AppConfig):
    name = "reviewapp.accounts"

    def ready(self) -> None:
        import_module("reviewapp.accounts.events")
