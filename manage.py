#!/usr/bin/env python3
"""The `segjury` command, for use from a checkout."""

from reviewapp.cli.main import main

if __name__ == "__main__":
    main()
