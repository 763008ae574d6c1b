import pytest


@pytest.fixture
def run(fawheel):
    """`run(store, "upload", ...)`. Commands that read every release get no tag."""

    def call(store, command, *arguments, env=None, code=0):
        place = store.listing if command in ("which", "pages", "install") else store.options
        return fawheel(command, *place, *arguments, env={**store.env, **(env or {})}, code=code)

    return call
