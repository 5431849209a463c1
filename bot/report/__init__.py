"""What people read, as pure functions of one model."""
