"""Carries out a step. Each effect looks before it acts and is recorded last, so it is safe to repeat."""
