from tests.support.client import app, repo, session, shop, short_pauses  # noqa: F401
