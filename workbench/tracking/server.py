"""MLflow's UI, served from this process, on loopback alone."""

import os
import socket
import warnings
from collections.abc import Callable
from contextlib import closing
from importlib.resources import files
from typing import Any

from workbench.errors import InputError
from workbench.tracking.address import UI_HOST, UI_PORT
from workbench.tracking.artifacts import artifact_root

# By default the server reaches out to several addresses, and starts a pool of job runners.
CONTAINED = {
    "DO_NOT_TRACK": "true",
    "MLFLOW_ENABLE_AI_GATEWAY": "false",
    "MLFLOW_ENABLE_ASSISTANT_SANDBOX": "false",
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    "PATH": "",  # wherever it finds `docker`, it connects to the Docker socket
}
_SHUTDOWN_SECONDS = 2

# Takes the id of an experiment that the browser is opening. Gives the route to its first view,
# if it is a study, and whether its views had to be made anew.
Arrive = Callable[[str], tuple[str | None, bool]]


def listen(port: int | None) -> socket.socket:
    """With no port given: the usual one, or any free one if that is busy."""
    try:
        return socket.create_server((UI_HOST, UI_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return socket.create_server((UI_HOST, 0))
        raise InputError(
            f"Port {port} cannot be used: {os.strerror(error.errno or 0)}. "
            "Choose another with --port."
        ) from None


def serve(uri: str, listener: socket.socket, arrive: Arrive, on_ready: Callable[[], None]) -> None:
    """Serve until a signal ends the process, whose environment is changed for good."""
    os.environ.update(CONTAINED)
    warnings.simplefilter("ignore")  # about MLflow's own use of its libraries
    import uvicorn
    from mlflow.server import constants

    from workbench.tracking.database import Database

    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            await super().startup(sockets)
            on_ready()

    # Closing it moves what was changed in the UI out of the write-ahead log.
    with closing(Database(uri)) as database:
        root = artifact_root(uri).as_uri()
        address = str(database.engine.url) if database.is_sqlite else uri
        os.environ[constants.BACKEND_STORE_URI_ENV_VAR] = address
        os.environ[constants.ARTIFACT_ROOT_ENV_VAR] = root
        from mlflow.server.fastapi_app import app
        from mlflow.server.handlers import initialize_backend_stores

        initialize_backend_stores(address, address, root)
        _add_navigation(app, arrive)
        patience = _SHUTDOWN_SECONDS
        config = uvicorn.Config(app, log_level="critical", timeout_graceful_shutdown=patience)
        Server(config).run([listener])


def _add_navigation(app: Any, arrive: Arrive) -> None:
    """As routes of MLflow's own application, which checks each request's host and origin."""
    from starlette.requests import Request
    from starlette.responses import HTMLResponse, JSONResponse
    from starlette.routing import Route

    script = (files(__package__) / "navigation.js").read_text(encoding="utf-8")
    page = (files("mlflow.server") / "js/build/index.html").read_text(encoding="utf-8")
    page = page.replace("</head>", f"<script>{script}</script></head>")

    def views(request: Request) -> JSONResponse:
        route, changed = arrive(request.path_params["experiment"])
        return JSONResponse({"route": route, "changed": changed})

    app.router.routes[:0] = [
        Route("/", lambda _: HTMLResponse(page)),
        Route("/workbench/views/{experiment}", views, methods=["POST"]),
    ]
