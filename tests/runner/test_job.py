import pytest

from bot.core.errors import InputError
from bot.runner.job import ActionsJob


def test_tokens_leave_the_environment_and_are_never_printed(environ):
    environ["ACTIONS_RUNTIME_TOKEN"] = "the-runtime-token-0123456789"
    job = ActionsJob.take_from(environ)
    assert len(job.tokens) == 3
    assert not [token for token in job.tokens if token in repr((job, environ))]


@pytest.mark.parametrize(
    ("name", "value", "advice"),
    [
        ("GITHUB_SERVER_URL", "", "use `ralph run`"),
        ("ACTIONS_ID_TOKEN_REQUEST_URL", "", "id-token: write"),
        ("RALPH_URL", "ralph.example.com", "https://"),
        ("RALPH_LAUNCH", "../other", "label an issue"),
        ("RALPH_HAND_BACK_MINUTES", "5h", "a number above 0"),
        ("RALPH_HAND_BACK_MINUTES", "0", "a number above 0"),
    ],
)
def test_a_wrong_setting_names_its_fix(environ, name, value, advice):
    with pytest.raises(InputError, match=advice):
        ActionsJob.take_from({**environ, name: value})
