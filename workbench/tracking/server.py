"""MLflow's UI, served from this process, on loopback alone."""

import os
import socket
import warnings
from collections.abc import Callable
from contextlib import closing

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


def serve(uri: str, listener: socket.socket, on_ready: Callable[[], None]) -> None:
    """Serve until a signal ends the process, whose environment is changed for good."""
    os.environ.update(CONTAINED)
    warnings.simplefilter("ignore")  # about MLflow's own use of its libraries
    import uvicorn
    from mlflow.server import constants

    from workbench.tracking.database import Database

    root = artifact_root(uri).as_uri()
    os.environ[constants.BACKEND_STORE_URI_ENV_VAR] = uri
    os.environ[constants.ARTIFACT_ROOT_ENV_VAR] = root
    from mlflow.server.fastapi_app import app
    from mlflow.server.handlers import initialize_backend_stores

    initialize_backend_stores(uri, uri, root)

    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            await super().startup(sockets)
            on_ready()

    config = uvicorn.Config(app, log_level="critical", timeout_graceful_shutdown=_SHUTDOWN_SECONDS)
    # Closing it moves what was changed in the UI out of the write-ahead log.
    with closing(Database(uri)):
        Server(config).run([listener])
