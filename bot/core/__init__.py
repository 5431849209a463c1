"""Types and pure rules that every other package shares."""
