"""The GitHub App: takes webhooks, decides what follows, and serves the runners."""
