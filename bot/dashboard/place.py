"""The dashboard's own address, and the checks that keep other sites from using a visitor's browser."""

from dataclasses import dataclass

from aiohttp import web
from yarl import URL

from bot.dashboard.access import Problem

LOOPBACK = ("127.0.0.1", "localhost", "::1")


@dataclass(frozen=True)
class Place:
    public_url: str | None = None
    """RALPH_URL. Without it, the dashboard answers only under a loopback name."""
    prefix: str = ""
    """The path under which the routes are mounted."""

    @property
    def root(self) -> str:
        """What a proxy takes off the front of each path, and the prefix."""
        return URL(self.public_url or "").raw_path.rstrip("/") + self.prefix

    @property
    def cookie_path(self) -> str:
        return self.root or "/"

    def url(self, request: web.Request, path: str) -> str:
        return (self.public_url or str(request.url.origin())) + path

    def check_host(self, request: web.Request) -> None:
        """A page under any other name could be another site's, whose name now points here."""
        try:
            host = request.url.host
        except ValueError:
            host = ""
        if host not in LOOPBACK and not (self.public_url and host == URL(self.public_url).host):
            text = "Use the address in `RALPH_URL`, or `localhost` if that is not set."
            raise Problem(403, "Ralph does not go by this name", text)

    def check_origin(self, request: web.Request) -> None:
        own = URL(self.url(request, "")).origin()
        if request.headers.get("Origin") != str(own):
            raise Problem(403, "This request came from another site", f"Use the dashboard at {own}.")

    def set_cookie(self, response: web.StreamResponse, name: str, value: str, seconds: int) -> None:
        is_https = URL(self.public_url or "").scheme == "https"
        # Strict would sign out whoever follows a link from GitHub.
        response.set_cookie(
            name,
            value,
            max_age=seconds,
            path=self.cookie_path,
            secure=is_https,
            httponly=True,
            samesite="Lax",
        )


def secure(response: web.StreamResponse, form_action: str = "'self'") -> None:
    """A page may load only this server's own files, and nothing inline."""
    own = "; ".join(f"{kind}-src 'self'" for kind in ("script", "style", "img", "connect"))
    policy = f"default-src 'none'; {own}; form-action {form_action}; base-uri 'none'; frame-ancestors 'none'"
    headers = {
        "Content-Security-Policy": policy,
        "X-Content-Type-Options": "nosniff",
        "Referrer-Policy": "same-origin",
        "Cross-Origin-Opener-Policy": "same-origin",
        "Cross-Origin-Resource-Policy": "same-origin",
        "Cache-Control": "no-store",
    }
    for name, value in headers.items():
        response.headers.setdefault(name, value)
