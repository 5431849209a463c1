"""Live and past runs in a browser. `ralph serve` and `ralph ui` each give it its sign-in and controls."""
