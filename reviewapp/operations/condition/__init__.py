"""The operator's page: how the site is doing."""
