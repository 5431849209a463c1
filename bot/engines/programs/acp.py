"""Any program that speaks the Agent Client Protocol, named by `engine.command`."""

from bot.engines.acp_client import over_acp
from bot.engines.program import PLACEHOLDER_KEY, Program, Setup, Turn
from bot.engines.providers import ANTHROPIC, GOOGLE, OPENAI


def setup(turn: Turn) -> Setup:
    """Sets the provider's usual variables, which lead a program that honours them to the proxy."""
    if turn.route is None:
        return Setup()
    provider = turn.route.provider
    return Setup(env={provider.base_url_variable: turn.route.url, next(iter(provider.keys)): PLACEHOLDER_KEY})


PROGRAM = Program(
    title="The ACP agent",
    executable=None,
    providers=[ANTHROPIC, OPENAI, GOOGLE],
    setup=setup,
    converse=over_acp(model_option=lambda turn: turn.model, offers_tools=True),
    # It could be any of the programs that Ralph knows.
    steering=[
        *(".codex", ".opencode", "opencode.json", "opencode.jsonc", ".qwen", "QWEN.md"),
        *(".gemini", "GEMINI.md", ".factory", ".cursor", ".cursorrules", ".github/copilot-instructions.md"),
    ],
    needs_key=False,
)
