"""The routes that a runner calls."""
