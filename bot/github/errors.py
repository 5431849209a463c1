"""How a call to GitHub fails."""


class GitHubError(Exception):
    """A failed call. `message` is GitHub's own wording, and `status` is 0 if nothing came back."""

    def __init__(self, status: int, message: str, call: str = "") -> None:
        super().__init__(f"{call}: {status or 'no answer'} {message}".removeprefix(": "))
        self.status = status
        self.message = message

    def says(self, *phrases: str) -> bool:
        return any(phrase.lower() in self.message.lower() for phrase in phrases)


class Refused(GitHubError):
    """GitHub understood and said no. The same call would get the same answer."""


class NotFound(Refused):
    """It doesn't exist, or the token may not see it."""


class NoAccess(GitHubError):
    """The installation is suspended or removed, or no longer covers the repository."""


class Unavailable(GitHubError):
    """A 5xx, a timeout or a lost connection. A write may have happened, so look before repeating it."""


class RateLimited(GitHubError):
    def __init__(self, retry_at: float, call: str = "") -> None:
        super().__init__(429, "rate limit reached", call)
        self.retry_at = retry_at
        """When to try again, in seconds since the epoch."""
