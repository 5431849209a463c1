from tests.support.client import app, repo, session, shop  # noqa: F401
