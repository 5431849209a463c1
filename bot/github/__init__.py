"""GitHub's API: authentication, a typed client and webhook payloads."""
