"""Everything that must outlive a process. Queries are plain functions that take a connection."""
