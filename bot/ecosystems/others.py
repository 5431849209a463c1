"""File names and variables of tools that have no module of their own: Ruby, PHP, Gradle and .NET."""

from bot.ecosystems.base import Ecosystem, FileNames, GateSettings, Tooling
from bot.ecosystems.maven import JVM_PROXY


class Others(Ecosystem):
    tooling = Tooling(
        proxy_variables={"GRADLE_OPTS": JVM_PROXY},
        folder_variables=("DOTNET_ROOT",),
        shared_from_etc=("perl", "php", "R"),
        leftover_folders=(".gradle",),
    )
    file_names = FileNames(tests=("*_spec.rb", "*_test.rb"))
    gate_settings = GateSettings(files={"test": ("phpunit*.xml*", ".rspec")})
