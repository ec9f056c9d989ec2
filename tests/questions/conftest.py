import pytest

from tests.encoding.conftest import lebel, plan  # noqa: F401
from tests.questions.stand_in import KEY, serving


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("PFTOOLS_ENDPOINT_KEY", KEY)
    with serving() as stand_in:
        yield stand_in
