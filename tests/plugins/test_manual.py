"""docs/plugins.md, as a user follows it."""

import os
import re
import shlex
import subprocess
import sys
import zipfile
from pathlib import Path

from tests.studies import stored_runs

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "plugins.md").read_text("utf-8")
FILES = dict(re.findall(r"as `(\w+\.py)`:\n\n```python\n(.*?)```", PAGE, re.DOTALL))
FIRST, *OTHERS = (shlex.split(line)[1:] for line in re.findall(r"^\$ (.*)", PAGE, re.MULTILINE))


def test_a_wheel_takes_a_short_trainer_to_a_verdict_on_five_tables(folder, tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", site]
    subprocess.run(build, cwd=ROOT, check=True)
    zipfile.ZipFile(next(site.glob("*.whl"))).extractall(site)
    assert len(FILES["ideas.py"].splitlines()) == 15
    Path("ideas.py").write_text(FILES["ideas.py"], "utf-8")

    script = "import workbench.cli.main as m; print(m.__file__); raise SystemExit(m.main())"
    done = subprocess.run(
        [sys.executable, "-c", script, *FIRST],
        env=os.environ | {"PYTHONPATH": str(site)},
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith(str(site))
    assert "across 5 tables" in done.stdout
    assert {*re.findall(r"(\w+): mean rank", done.stdout)} == {"spectral", "lm", "adam"}
    assert "spectral" in (folder / "reports/idea/index.html").read_text("utf-8")
    assert "spectral" in Path("reports/idea/findings.json").read_text("utf-8")


def test_the_other_examples(folder, workbench):
    for name, text in FILES.items():
        Path(name).write_text(text, "utf-8")
    for arguments in OTHERS:
        workbench(*arguments)
    assert stored_runs("peaks")["final/val_worst"].between(0, 1).all()
    assert set(stored_runs("peaks")["final/train_rows"]) == {210}
    (run,) = stored_runs("triangle").to_dict("records")
    assert run["final/val_r2"] > 0.9
