"""`python -m bot` is the `ralph` command."""

from bot.cli.main import main

main()
