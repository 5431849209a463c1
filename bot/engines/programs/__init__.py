"""Each module describes one agent program: its flags, and how to read its events."""
