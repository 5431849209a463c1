"""What a repository tells its agents: its instructions, roles and skills, all read from the base commit."""

import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass

import yaml

from bot.core.changes import LINK_MODE
from bot.core.config import Config
from bot.core.errors import InputError
from bot.core.tasks import Task
from bot.core.write_up import template_among
from bot.workspace.repository import Repository

ROLE_WORDS = {
    "tester": {"test", "tests", "testing", "spec", "specs", "coverage"},
    "reviewer": {"review", "audit", "verify"},
    "documenter": {"document", "documentation", "readme", "docs"},
    "browser": {"browser", "ui", "visual"},
}
ROLES = ("coder", *ROLE_WORDS)
INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md")
"""At the root they hold everywhere, and in a folder for what is below it."""
COPILOT_INSTRUCTIONS = ".github/copilot-instructions.md"
MAX_NESTED_FILES = 10
SHOWN_SUBJECTS = 8
MAX_CHARACTERS = 40_000
MAX_MATCHED_SKILLS = 3

_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\r?\n(.*?)\r?\n---[ \t]*(?:\r?\n|\Z)", re.DOTALL)
_COMMON_WORDS = frozenset(
    re.findall(
        r"\w+",
        "a add all an and any are as at be by for from how in into is it its make new not of on or "
        "skill that the this to use used user using when with you your",
    )
)


@dataclass(frozen=True)
class Document:
    path: str
    text: str
    name: str
    description: str


class Guidance:
    def __init__(self, repository: Repository, commit: str, config: Config, modes: dict[str, str]) -> None:
        self._repository = repository
        self._commit = commit
        self._config = config
        self._modes = modes
        self._paths = {path.lower(): path for path in modes if path.lower().endswith(".md")}
        self.instructions: list[Document] = []
        self._skills: list[Document] | None = None

    @classmethod
    async def read(cls, repository: Repository, commit: str, config: Config) -> "Guidance":
        modes = {entry.path: entry.mode for entry in await repository.files(commit)}
        guidance = cls(repository, commit, config, modes)
        guidance.instructions = await guidance._distinct([*INSTRUCTION_FILES, COPILOT_INSTRUCTIONS])
        return guidance

    @property
    def nested_files(self) -> list[str]:
        """The paths of the instruction files in folders, outer ones first."""
        names = tuple(f"/{name.lower()}" for name in INSTRUCTION_FILES)
        found = (path for lower, path in self._paths.items() if lower.endswith(names))
        return sorted(found, key=lambda path: (path.count("/"), path))

    async def instructions_for(self, paths: Iterable[str], text: str = "") -> list[Document]:
        """The root's instructions, and those of the folders that hold these paths or one named in `text`."""
        named = (
            word.removeprefix("./").rstrip(".") for word in re.findall(r"[\w./@-]+", text) if "/" in word
        )
        places = {f"{path}/" for path in (*paths, *named)}
        concerned = [
            file
            for file in self.nested_files
            if any(place.startswith(posixpath.dirname(file) + "/") for place in places)
        ]
        return [*self.instructions, *await self._distinct(concerned[:MAX_NESTED_FILES])]

    async def pull_request_template(self) -> str:
        path = template_among(self._modes)
        document = await self._document(path) if path else None
        return document.text if document else ""

    async def recent_subjects(self) -> list[str]:
        """The first lines of the base's newest commits, which show the project's style."""
        log = await self._repository.git(
            "log", f"-{SHOWN_SUBJECTS}", "--no-merges", "--format=%s", self._commit
        )
        return [subject[:120] for subject in log.splitlines()]

    async def _distinct(self, names: Iterable[str]) -> list[Document]:
        """The documents that exist, less any that repeats another of its folder, as a link does."""
        documents = filter(None, [await self._document(name) for name in names])
        return list({(posixpath.dirname(each.path), each.text): each for each in documents}.values())

    async def check(self, tasks: list[Task]) -> None:
        """Raises for a role or skill that doesn't exist, before anything is spent."""
        for task in tasks:
            await self.role_instructions(task)
            await self.skills_for(task)

    def role_of(self, task: Task) -> str:
        if task.agent:
            return task.agent
        words = _words(task.title) if self._config.agents.enabled else set()
        return next((role for role, signs in ROLE_WORDS.items() if signs & words), "coder")

    async def role_instructions(self, task: Task) -> Document | None:
        if not (self._config.agents.enabled or task.agent):
            return None
        role = self.role_of(task)
        usual = (f".claude/agents/{role}/AGENT.md", f".claude/agents/{role}.md")
        configured = getattr(self._config.agents, role) if role in ROLES else None
        # Super Ralphy's config names the usual file of every role, whether or not there is one.
        if configured and posixpath.normpath(configured) != usual[0]:
            if document := await self._document(configured):
                return document
            raise InputError(f"agents.{role} names {configured}, which is not committed on the base branch.")
        for path in usual:
            if document := await self._document(path):
                return document
        if role not in ROLES:
            raise InputError(
                f"'{task.title}' asks for the agent '{role}'. Use one of {', '.join(ROLES)}, "
                f"or commit .claude/agents/{role}.md."
            )
        return None

    async def skills_for(self, task: Task) -> list[Document]:
        if task.skills:
            return [await self._named_skill(name, task) for name in task.skills]
        if not self._config.skills.enabled:
            return []
        words = _words(f"{task.title} {task.description}") - _COMMON_WORDS
        scored = [(_relevance(skill, words), skill) for skill in await self._all_skills()]
        scored.sort(key=lambda pair: -pair[0])
        return [skill for score, skill in scored[:MAX_MATCHED_SKILLS] if score >= 2]

    async def _named_skill(self, name: str, task: Task) -> Document:
        skills = await self._all_skills()
        for skill in skills:
            if name.lower() in (skill.name.lower(), _folder_name(skill.path).lower()):
                return skill
        known = ", ".join(skill.name for skill in skills) or "none"
        raise InputError(
            f"'{task.title}' asks for the skill '{name}', which is not committed under "
            f"{self._config.skills.path}. Skills there: {known}."
        )

    async def _all_skills(self) -> list[Document]:
        if self._skills is None:
            folder = posixpath.normpath(self._config.skills.path).lower() + "/"
            paths = [path for path in self._paths if path.startswith(folder) and path.endswith("/skill.md")]
            self._skills = [document for path in paths if (document := await self._document(path))]
        return self._skills

    async def _document(self, name: str, *, follow_link: bool = True) -> Document | None:
        name = posixpath.normpath(name)
        path = name if name in self._modes else self._paths.get(name.lower())
        content = await self._repository.read(self._commit, path) if path else None
        if path is None or content is None:
            return None
        text = content.decode("utf-8-sig", "replace")
        if self._modes[path] == LINK_MODE:
            target = posixpath.join(posixpath.dirname(path), text)
            return await self._document(target, follow_link=False) if follow_link else None
        header = _FRONT_MATTER.match(text)
        fields = _fields(header[1]) if header else {}
        body = text[header.end() if header else 0 :].replace("\r\n", "\n").strip()[:MAX_CHARACTERS]
        return Document(path, body, fields.get("name") or _folder_name(path), fields.get("description", ""))


def _fields(front_matter: str) -> dict[str, str]:
    try:
        fields = yaml.load(front_matter, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        # Descriptions often hold an unquoted ': '. The header still says what the skill is for.
        return {"description": front_matter}
    pairs = fields.items() if isinstance(fields, dict) else ()
    return {key.lower(): value for key, value in pairs if isinstance(value, str)}


def _relevance(skill: Document, words: set[str]) -> int:
    """A score that reaches 2 if the task has the skill's whole name, or two words of its header."""
    name = _words(skill.name) - _COMMON_WORDS
    return 2 * bool(name and name <= words) + len(words & (name | _words(skill.description)))


def _folder_name(path: str) -> str:
    return posixpath.basename(posixpath.dirname(path))


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))
