"""Where things are defined, and which file imports which."""
