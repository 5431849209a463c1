"""What to do next about one job. Everything here is pure; start at `decide`."""
