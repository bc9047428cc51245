"""Headless Chromium, for tests that look at a page as a user would."""

import shutil
from contextlib import contextmanager
from dataclasses import dataclass, field
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import Page, sync_playwright

# The shell has no window of its own to draw, and so costs less.
_PROGRAMS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@dataclass
class Visit:
    """A page, and what it has done since it was opened."""

    page: Page
    errors: list[str] = field(default_factory=list)  # console errors and uncaught exceptions
    requests: list[str] = field(default_factory=list)  # addresses fetched over a network

    def note_message(self, message):
        if message.type == "error":
            self.errors.append(message.text)

    def note_request(self, request):
        if urlsplit(request.url).scheme not in ("file", "data", "blob", "about"):
            self.requests.append(request.url)


@contextmanager
def chromium():
    """A browser that reaches only 127.0.0.1. Skips the test where none is installed."""
    program = next(filter(None, map(shutil.which, _PROGRAMS)), None)
    if program is None:
        pytest.skip("Chromium is not installed, so pages were not checked in a browser")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=_FLAGS)
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def visit(browser, address, width=1400, height=900):
    """Open an address, such as `path.as_uri()`, in a fresh profile."""
    with browser.new_context(viewport={"width": width, "height": height}) as context:
        seen = Visit(context.new_page())
        seen.page.on("console", seen.note_message)
        seen.page.on("pageerror", lambda error: seen.errors.append(str(error)))
        seen.page.on("request", seen.note_request)
        seen.page.goto(address, timeout=120_000)
        yield seen
