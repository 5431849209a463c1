"""Languages that have no module of their own: their sources, and what .NET, Perl and R need in a sandbox."""

from bot.ecosystems.base import Ecosystem, FileNames, Tooling


class Others(Ecosystem):
    tooling = Tooling(folder_variables=("DOTNET_ROOT",), shared_from_etc=("perl", "R"))
    file_names = FileNames(
        other_sources=(
            ".sh", ".bash", ".zsh", ".ps1", ".pl", ".pm", ".lua", ".r", ".R", ".jl", ".pyx", ".coffee",
            ".cs", ".fs", ".vb", ".kt", ".scala", ".groovy", ".clj", ".swift", ".m", ".mm", ".dart", ".zig",
            ".ex", ".exs", ".erl", ".hs", ".ml", ".elm", ".sol", ".tf", ".sql",
            ".html", ".htm", ".css", ".scss", ".sass", ".less", ".vue", ".svelte", ".astro",
            ".j2", ".jinja", ".jinja2", ".mako", ".erb", ".haml", ".slim", ".ejs", ".hbs", ".mustache",
            ".njk", ".pug", ".liquid", ".twig", ".tmpl", ".gohtml", ".jsp", ".tpl", ".phtml", ".cshtml",
            ".razor", ".xsl", ".xslt", ".styl", ".bat", ".cmd", ".fish", ".awk", ".tcl", ".pyw", ".pxd",
            ".rake", ".cljs", ".nim", ".f90", ".cu", ".hxx", ".inl", ".s", ".S",
        )
    )  # fmt: skip
