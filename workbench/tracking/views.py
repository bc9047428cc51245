"""Addresses and saved views of the MLflow UI."""

import re


def route(experiment_id: str, run_id: str | None = None) -> str:
    # Without the workflow type, the UI opens on its pages for language models.
    run = f"/{run_id}" if run_id else ""
    return f"/#/experiments/{experiment_id}/runs{run}?workflowType=machine_learning"


def as_markdown(text: str) -> str:
    """The UI renders a description as Markdown, and users' names in it must stay text."""
    return re.sub(r"[\\`*_\[\]<>&#|~]", lambda match: f"&#{ord(match[0])};", text)
