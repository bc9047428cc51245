import re
import socket
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from mlflow import MlflowClient

from tests.servers import free_port
from tests.tracking.records import identity, record
from workbench.errors import StoreError
from workbench.tracking import client
from workbench.tracking.store import open_store


def interrupt(*_, **__):
    raise KeyboardInterrupt


def statuses(store, study):
    stock = MlflowClient(store.uri)
    experiment = stock.get_experiment_by_name(study).experiment_id
    return sorted(run.info.status for run in stock.search_runs([experiment], "params.seed = '0'"))


@pytest.mark.parametrize("uri", ["http"], indirect=True)
def test_a_write_cut_short_is_not_done_and_leaves_no_twin(store, study, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(MlflowClient, "set_terminated", interrupt)
        store.write(study, [record(0)])
    assert statuses(store, study) == ["RUNNING"]
    assert store.identities(study) == {}
    assert store.runs(study).empty

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(MlflowClient, "delete_run", interrupt)
        store.write(study, [record(0)])
    assert statuses(store, study) == ["FINISHED", "RUNNING"]
    assert list(store.identities(study)) == [identity(0)]
    assert statuses(store, study) == ["FINISHED"]


def test_a_closed_port_is_explained_without_the_password():
    with pytest.raises(StoreError, match=r"me:\*\*\*@127.0.0.1.* does not answer"):
        open_store(f"http://me:hunter2@127.0.0.1:{free_port()}")


def test_a_silent_server_is_given_up_on(monkeypatch):
    monkeypatch.setattr(client, "_ANSWER_SECONDS", 1)
    with (
        socket.create_server(("127.0.0.1", 0)) as silent,
        pytest.raises(StoreError, match="does not answer"),
    ):
        open_store(f"http://127.0.0.1:{silent.getsockname()[1]}")


class Healthy(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()


def test_an_untrusted_certificate_is_named_and_the_advice_works(folder, monkeypatch):
    subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=lab",
         "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", "key.pem", "-out", "lab.pem"],
        check=True, capture_output=True,
    )  # fmt: skip
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("lab.pem", "key.pem")
    with HTTPServer(("127.0.0.1", 0), Healthy) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        uri = f"https://127.0.0.1:{server.server_port}"
        with pytest.raises(StoreError, match=r"certificate .* not trusted: self.signed") as refusal:
            client.ClientBackend(uri)
        monkeypatch.setenv(re.search(r"MLFLOW_\w+", str(refusal.value))[0], "lab.pem")
        client.ClientBackend(uri)
        server.shutdown()
