"""A link to GitHub's editor with Ralph's workflow filled in, since the App may not write workflows."""

from urllib.parse import quote, urlencode

from bot.core.config import WORKFLOW_PATH
from bot.report.layout import link
from bot.report.model import Report

LONGEST_URL = 8000
"""The longest address that GitHub accepts."""


def new_workflow_link(report: Report, workflow: str) -> str:
    query = urlencode({"filename": WORKFLOW_PATH, "value": workflow}, quote_via=quote)
    url = f"{report.repository_url}/new/{quote(report.workflow_branch)}?{query}"
    if not (workflow and report.workflow_branch) or len(url) > LONGEST_URL:
        return ""
    return f"**{link('Create this file on GitHub', url)}**: the editor opens with it filled in."
