"""Effects on GitHub. Each looks before it acts, so repeating one after a crash does nothing twice."""
