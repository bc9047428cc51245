import re
import shlex

from tests.forecast.made_up import seasonal

QUICK = ("trainer=br", "stop.epochs=3")


def test_the_advice_for_a_plug_in_metric_lets_it_judge(workbench, folder, no_figures):
    (folder / "own.py").write_text(
        "from workbench import plugins\n"
        "@plugins.metric\n"
        "def farthest(actual, predicted): return abs(actual - predicted).max()\n"
    )
    seasonal().to_csv("sales.csv", index=False)
    sweep = ("sweep", "data.path=sales.csv", "forecast.horizon=2", "forecast.lags=2,12", *QUICK)
    sweep += ("network.hidden=2", "plugins=own.py", "report.rank_by=farthest")
    (advice,) = re.findall(r"Too few splits.* Try (.*)\.", workbench(*sweep).stdout)
    assert "Too few" not in workbench(*sweep, *shlex.split(advice), "study=more").stdout
