"""The example notebook, in a real Jupyter kernel."""

from pathlib import Path

import nbformat
from nbclient import NotebookClient

import workbench

ROOT = Path(__file__).parents[2]


def test_the_notebook_runs_and_shows_its_verdicts_and_figures(folder, monkeypatch):
    for name in ("IPYTHONDIR", "JUPYTER_DATA_DIR", "JUPYTER_CONFIG_DIR"):
        monkeypatch.setenv(name, str(folder / "jupyter"))
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    notebook = nbformat.read(ROOT / "examples/own-trainer.ipynb", as_version=4)
    NotebookClient(notebook, timeout=600).execute()

    outputs = {cell.source.split("\n")[-1]: cell.get("outputs") for cell in notebook.cells}
    assert "trainer.rate explains" in outputs["tuning"][-1].data["text/html"]
    assert "across 6 tables" in outputs["rivals"][-1].data["text/html"]
    assert "trainer.shrink" in outputs['tuning.figures["search"]'][-1].data["image/svg+xml"]
    assert ">sign<" in outputs['rivals.figures["critical-difference"]'][-1].data["image/svg+xml"]
    assert "image/png" in notebook.cells[-2].outputs[-1].data  # the user's own plots still show
    printed = [each.get("text", "") for own in outputs.values() for each in own or ()]
    assert "Warning" not in "".join(printed)

    runs = workbench.runs("rivals")
    assert runs["trainer"].value_counts().to_dict() == {"sign": 18, "lm": 18, "rprop": 18}
    assert set(runs["status"]) == {"FINISHED"}
