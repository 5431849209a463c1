"""`ralph serve`."""


def serve() -> None:
    """Run the GitHub App's server, or set it up. Settings are environment variables: see docs/hosting.md."""
    from bot.server.app import serve_until_signalled

    serve_until_signalled()
