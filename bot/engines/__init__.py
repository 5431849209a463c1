"""One adapter per agent program, and the proxy that holds the model key."""
