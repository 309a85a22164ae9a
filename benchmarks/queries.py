"""Whether any page or GET endpoint makes more queries with 5,000 cases than with 50.

python -m benchmarks.queries    on SQLite, or on SEGJURY_DATABASE_URL's server in a test database
"""

import os
import sys

SIZES = (50, 5000)


def main() -> None:
    import django
    from django.test.utils import setup_databases, setup_test_environment, teardown_databases

    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"  # a temporary home folder
    django.setup()
    setup_test_environment()
    from tests.visits import Tour

    databases = setup_databases(verbosity=0, interactive=False, serialized_aliases=())
    try:
        usual, large = map(Tour, SIZES)
    finally:
        teardown_databases(databases, verbosity=0)
    print(f"{'Most queries':<28}{SIZES[0]:>6} cases{SIZES[1]:>6} cases")
    for name in sorted({key[2] for key in usual.counts} - large.unreached()):
        most = [
            max(queries for key, (_, queries) in tour.counts.items() if key[2] == name)
            for tour in (usual, large)
        ]
        print(f"{name:<28}{most[0]:>12}{most[1]:>12}")
    print("Not reached:", ", ".join(sorted(large.unreached())))
    grown = large.grown_since(usual)
    print("More queries, or another status:", grown or "none")
    sys.exit(1 if grown else 0)


if __name__ == "__main__":
    main()
