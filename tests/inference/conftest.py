import pytest

from inference.phantom import make_phantom


@pytest.fixture(scope="session")
def phantom():
    return make_phantom(0)
