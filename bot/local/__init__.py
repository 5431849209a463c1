"""The loop on a local checkout: `ralph run` and the Python API."""
