"""What tools that have no module of their own need in a sandbox: .NET, Perl and R."""

from bot.ecosystems.base import Ecosystem, Tooling


class Others(Ecosystem):
    tooling = Tooling(folder_variables=("DOTNET_ROOT",), shared_from_etc=("perl", "R"))
