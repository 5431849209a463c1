"""The one loop: plan, attempt, prove, critique, merge."""
