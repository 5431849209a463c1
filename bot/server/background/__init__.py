"""Loops that run beside the reconciler."""
