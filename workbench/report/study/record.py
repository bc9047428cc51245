"""How the runs ended, and what it takes to repeat them."""

import shlex
from collections.abc import Sequence

import pandas as pd

from workbench.analysis.commands import behind
from workbench.analysis.comparison import Comparison
from workbench.analysis.contests import STUDY
from workbench.analysis.ranking import data_name, target_names
from workbench.engine.stop_reasons import STOP_REASONS
from workbench.report.blocks import Block, Code, Listing, Paragraph, Section
from workbench.run import names


def record_sections(comparisons: Sequence[Comparison], hold: Sequence[str]) -> list[Section]:
    runs = pd.concat([comparison.contest.runs for comparison in comparisons])
    runs = runs[runs[names.ROLE] == names.TRAINING]
    return [
        Section("How the runs ended", _endings(comparisons, runs) if len(runs) else []),
        Section("Reproduce this report", _reproduction(comparisons, hold)),
    ]


def _endings(comparisons: Sequence[Comparison], runs: pd.DataFrame) -> list[Block]:
    failed = runs[runs["status"] == "FAILED"]
    counts = runs.loc[runs["status"] != "FAILED", names.STOP_REASON].value_counts()
    rows = [(reason, count, STOP_REASONS[reason]) for reason, count in counts.items()]
    rows += [("failed", len(failed), "an error, listed below")] if len(failed) else []
    frame = pd.DataFrame(rows, columns=["Stop reason", "Runs", "Stopped on"])
    blocks: list[Block] = [Listing("stop-reasons", "Why training stopped.", frame)]
    if len(failed):
        studies = comparisons[0].contest.studies
        firsts = failed.drop_duplicates([names.LABEL, names.FAILURE])
        counts = failed.groupby([names.LABEL, names.FAILURE], sort=False).size()
        frame = counts.reset_index().set_axis(["Configuration", "Reason", "Runs"], axis=1)
        links = tuple(studies[home].link(run) for home, run in firsts[[STUDY, "run_id"]].to_numpy())
        caption = "Failed runs. Repeating the sweep tries them again."
        blocks.append(Listing("failures", caption, frame, links))
    return blocks


def _reproduction(comparisons: Sequence[Comparison], hold: Sequence[str]) -> list[Block]:
    studies = comparisons[0].contest.studies
    commands = [
        command
        for study in studies.values()
        for command in behind(study.commands, study.conclusion)
    ]
    # A repeated command counts where it came last, since that is when it concluded.
    lines = list(dict.fromkeys(line for c in commands[::-1] for line in c.repeat[::-1]))[::-1]
    flags = [word for item in hold for word in ("--hold", item)]
    contests = {comparison.contest.data: comparison.contest for comparison in comparisons}
    data = pd.DataFrame(
        [
            (data_name(c), target_names(c), task, digest)
            for (digest, _, task), c in contests.items()
        ],
        columns=["Data", "Target", "Task", "Digest"],
    )
    versions = dict.fromkeys(command.versions for command in commands)
    return [
        Code("\n".join([*lines, shlex.join(["workbench", "report", *studies, *flags])])),
        Listing("data", "The data. Its digest changes when any name or value does.", data),
        *(Paragraph(f"Trained with {line}.") for line in versions if line),
    ]
