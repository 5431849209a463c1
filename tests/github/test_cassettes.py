"""The client against answers that a server by other authors gave."""

import re

import pytest

from cassettes.scenarios import SCENARIOS
from cassettes.tape import about, path_of, play
from tests.support.emulate import throwaway_key


@pytest.mark.parametrize("scenario", SCENARIOS)
async def test_replay(scenario):
    cassette = await play(scenario, about(scenario), throwaway_key(), "none")
    assert cassette.all_played


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_a_cassette_names_its_source_and_holds_no_secret(scenario):
    assert about(scenario)["recorded_against"]
    assert not re.search(r"(?i:authorization|bearer)|gh[psu]_|PRIVATE KEY|eyJ", path_of(scenario).read_text())
