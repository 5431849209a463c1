"""Reads how a project says that it is checked: its workflows and its task runners. Nothing here runs."""
