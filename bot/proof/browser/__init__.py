"""Browser evidence: the same checks on the base and on the new code, with pictures of both."""
