"""`workbench ui`: a study's leaderboard and curves in the MLflow UI."""

import os
import subprocess
import sys

from workbench.cli.arguments import CommandParser
from workbench.cli.main import INTERRUPTED
from workbench.tracking import server, views
from workbench.tracking.address import UI_PORT, is_server, ui_origin

_HIGHEST_PORT = 65_535


def main(arguments: list[str]) -> int:
    parser = CommandParser("ui")
    parser.add_argument("study", nargs="?", help="default: the study last added to")
    parser.add_argument("--port", type=int, help=f"default: {UI_PORT}, or a free one if it is busy")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    options = parser.parse_with_store(arguments)
    if not 0 <= (options.port or 0) <= _HIGHEST_PORT:
        parser.error(f"--port needs a number up to {_HIGHEST_PORT}; found {options.port}")

    from workbench.tracking.store import open_store

    with open_store(options.tracking_uri) as store:
        routes = store.save_views(options.study or store.latest_study())
    environment = dict(os.environ)  # serving empties PATH, which the browser needs

    def announce(origin: str) -> None:
        address = origin + routes.pop(views.LEADERBOARD)
        for name, route in routes.items():
            print(f"{name.title()}: {origin}{route}", file=sys.stderr)
        print(address, flush=True)
        if not options.no_browser:
            _open_browser(address, environment)

    if is_server(store.uri):
        announce(ui_origin(store.uri))
        return 0
    with server.listen(options.port) as listener:
        port = listener.getsockname()[1]
        if options.port is None and port != UI_PORT:
            print(f"Port {UI_PORT} is busy, so the UI takes {port}.", file=sys.stderr)
        print("Starting the MLflow UI. Ctrl-C stops it.", file=sys.stderr)
        try:
            server.serve(store.uri, listener, lambda: announce(ui_origin(store.uri, port)))
        except KeyboardInterrupt:
            return INTERRUPTED
    return 0


def _open_browser(address: str, environment: dict[str, str]) -> None:
    """In a process group of its own, so that Ctrl-C here leaves the browser open."""
    subprocess.Popen(
        [sys.executable, "-I", "-m", "webbrowser", "-t", address],
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
