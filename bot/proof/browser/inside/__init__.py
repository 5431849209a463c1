"""Programs that run in a sandbox, where the rest of Ralph is absent. Each reads its job on stdin.

The app and the browser have a sandbox each. All that they share is a folder, read-only for the browser,
in which the app's side opens a socket: a SOCKS proxy into its own network.
"""
