"""The reason codes: why a run ended, a step did not pass, or an attempt was sent back."""

from enum import StrEnum, auto


class Reason(StrEnum):
    """Every code that this version gives. Stored and sent codes are text: a newer runner may know more."""

    # Endings that need nothing more
    VERIFIED = auto()
    NO_CHANGE = auto()
    NO_TASKS = auto()
    DRY_RUN = auto()
    TASK = auto()
    TASKS_OFFERED = auto()

    # Guards
    FORBIDDEN_PATH = auto()
    PROTECTED_PATH = auto()
    SECRET = auto()
    CONFLICT_MARKER = auto()
    UNUSABLE_TREE = auto()
    SUBMODULE = auto()
    LFS = auto()
    TOO_LARGE = auto()
    FILE_TOO_LARGE = auto()
    CHANGE_TOO_LARGE = auto()
    TOO_MANY_FILES = auto()

    # Set-up and gates
    SETUP_FAILED = auto()
    GATE_CANNOT_RUN = auto()
    GATE_OFF = auto()
    GATE_TIMEOUT = auto()
    GATE_CONFIG_CHANGED = auto()
    NO_GATE = auto()
    FAILS_ON_BASE = auto()
    LINT_FAILED = auto()
    TYPECHECK_FAILED = auto()
    BUILD_FAILED = auto()
    TESTS_FAILED = auto()
    NO_TESTS = auto()
    NO_RESULTS = auto()
    NO_RESULTS_BY_TEST = auto()

    # Experiments on the tests
    NOTHING_FAILS_BEFORE = auto()
    TESTS_NOT_RUN = auto()
    OLD_TEST_FAILS = auto()
    OLD_TEST_UNTRIED = auto()
    OLD_TEST_UNLOADED = auto()
    TEST_EDITED = auto()
    TEST_REMOVED = auto()
    TEST_SKIPPED = auto()
    TEST_CONFIG_CHANGED = auto()
    FORGED_RESULTS = auto()
    UNREPEATABLE = auto()
    NO_CANARY = auto()

    # The browser
    BROWSER_FAILED = auto()
    BROWSER_NOT_CAPTURED = auto()
    BROWSER_CHECK_OUTDATED = auto()
    DEV_SERVER_FAILED = auto()
    DEV_COMMAND_CHANGED = auto()
    NO_DEV_SERVER = auto()
    NO_CHROMIUM = auto()
    NO_DISPLAY = auto()
    NO_PLAYWRIGHT = auto()

    # Attempts, the critic and plans
    UNFINISHED = auto()
    CHANGED_NOTHING = auto()
    NO_TEST = auto()
    MESSAGE = auto()
    QUESTION = auto()
    CRITIC = auto()
    CRITIC_UNREADABLE = auto()
    CONFLICT = auto()
    MERGE_FAILED = auto()
    BAD_PLAN = auto()
    SKIPPED = auto()
    NO_PROGRESS = auto()
    SAME_ERROR = auto()
    OUT_OF_ATTEMPTS = auto()

    # Caps
    USD_PER_RUN = auto()
    USD_PER_DAY = auto()
    TOKENS_PER_RUN = auto()
    CALLS_PER_HOUR = auto()
    OUT_OF_JOB_TIME = auto()

    # Engines
    ENGINE_MISSING = auto()
    MISSING_KEY = auto()
    BAD_BASE_URL = auto()
    BAD_KEY = auto()
    NO_CREDIT = auto()
    BAD_MODEL = auto()
    RATE_LIMIT = auto()
    USAGE_LIMIT = auto()
    OVERLOADED = auto()
    UNREACHABLE = auto()
    CONTEXT_TOO_LONG = auto()
    TIMEOUT = auto()
    IDLE = auto()
    OVER_BUDGET = auto()
    CRASHED = auto()
    UNREADABLE_ANSWER = auto()

    # Stops
    STOPPED = auto()
    REPLACED = auto()
    JOB_CANCELLED = auto()
    LABEL_REMOVED = auto()
    ISSUE_CLOSED = auto()
    PULL_REQUEST_CLOSED = auto()
    APP_REMOVED = auto()
    SET_ASIDE = auto()

    # GitHub and the server
    WORKFLOW_MISSING = auto()
    WORKFLOW_DISABLED = auto()
    WORKFLOW_MOVED = auto()
    DISPATCH_REFUSED = auto()
    CONFIG_INVALID = auto()
    BASE_REWRITTEN = auto()
    BASE_MISSING = auto()
    BASE_IS_FIXED = auto()
    BRANCH_FORBIDDEN = auto()
    BRANCH_IN_THE_WAY = auto()
    UNRELATED_HISTORY = auto()
    MERGE_FORBIDDEN = auto()
    FILE_REFUSED = auto()
    WRITE_REFUSED = auto()
    UNKNOWN_PARENT = auto()
    TREE_MISMATCH = auto()
    GITHUB_FAILED = auto()
    GITHUB_REFUSED = auto()

    # The runner
    RUNNER_LOST = auto()
    RUNNER_FAILED = auto()
    SERVER_REFUSED = auto()
    RESULT_REFUSED = auto()
    CHECKPOINT_REFUSED = auto()
    CHECKPOINT_DAMAGED = auto()
    JOB_TOKEN_AS_SECRET = auto()
    MISSING_SECRET = auto()

    # Runs in a terminal
    CHECKOUT_REFUSED = auto()
    PROCESS_DIED = auto()
    STORE_FAILED = auto()
    DEPENDENCY_FAILED = auto()
    DEPENDENCIES_CONFLICT = auto()
    ISSUES_WAIT = auto()
    NO_ISSUES = auto()
    DEMO_STUCK = auto()

    # Bad input, and faults in Ralph or its surroundings
    BAD_INPUT = auto()
    INTERNAL_ERROR = auto()
    DISK_FULL = auto()
    GIT_FAILED = auto()
    NO_SANDBOX = auto()
    SCANNER_FAILED = auto()
