"""Ralph played offline: a stand-in GitHub, scripted agents and a sample repository."""
