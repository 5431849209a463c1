"""One module per subcommand. Each keeps its heavy imports inside its function."""
