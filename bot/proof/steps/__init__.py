"""The steps of the proof, one to a module, in the order in which reports show them."""

from bot.proof.steps import (
    base_tests,
    browser,
    canary,
    early_exit,
    evidence,
    fails_before,
    flakes,
    guards,
    old_failures,
    packages,
    setup,
    tests,
    tools,
    under_test,
)

STEPS = (
    guards.STEP,
    setup.STEP,
    tests.STEP,
    tools.LINT,
    tools.TYPECHECK,
    tools.BUILD,
    fails_before.STEP,
    base_tests.STEP,
    old_failures.STEP,
    packages.STEP,
    flakes.STEP,
    canary.STEP,
    early_exit.STEP,
    browser.STEP,
    under_test.STEP,
    evidence.STEP,
)
