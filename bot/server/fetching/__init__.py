"""Reads what a decision needs, from the store and from GitHub."""
