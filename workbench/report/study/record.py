"""How the runs ended, and what it takes to repeat them."""

from collections.abc import Iterator, Sequence

import pandas as pd

from workbench import shell
from workbench.analysis.commands import FORMAT_1, Command, behind, file_digest
from workbench.analysis.comparison import Comparison
from workbench.analysis.contests import STUDY
from workbench.analysis.ranking import target_names
from workbench.config.repeat import override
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
    commands = {name: behind(study.commands, study.conclusion) for name, study in studies.items()}
    steps = [step for name, own in commands.items() for step in _steps(name, own)]
    # Caveats stand outside the commands, since no mark starts a comment in every shell.
    caveats = {step.text: step for step in steps if isinstance(step, Paragraph)}
    lines = [step for step in steps if isinstance(step, str)]
    flags = [f"--hold={item}" for item in hold]
    flags += ["--"] if any(name.startswith("-") for name in studies) else []
    contests = {comparison.contest.data: comparison.contest for comparison in comparisons}
    data = pd.DataFrame(
        [(c.name, target_names(c), task, digest) for (digest, _, task), c in contests.items()],
        columns=["Data", "Target", "Task", "Digest"],
    )
    versions = dict.fromkeys(command.versions for own in commands.values() for command in own)
    return [
        *caveats.values(),
        Code("\n".join([*lines, shell.join(["workbench", "report", *flags, *studies])])),
        Listing("data", "The data. Its digest changes when any name or value does.", data),
        *(Paragraph(f"Trained with {line}.") for line in versions if line),
    ]


def _steps(study: str, commands: Sequence[Command]) -> Iterator[str | Paragraph]:
    """Command lines, with a caveat wherever they alone will not give the same report."""
    newest = {file: digest for command in commands for file, digest in command.files.items()}
    for file, digest in newest.items():
        if file_digest(file) != digest:
            yield Paragraph(f"{file} has changed or gone since. First put it back as it was.")

    def edited(command: Command) -> list[str]:
        return [file for file, digest in command.files.items() if digest != newest[file]]

    # Saving a file again can change its bytes and leave its table as it was.
    at_hand = {table for command in commands if not edited(command) for table in command.tables}
    finished = {tuple(sorted(command.repeat)) for command in commands if command.finished_ms}
    # A repeated command counts where it came last, since that is when it concluded.
    distinct = {(*sorted(c.repeat), *c.tables): c for c in commands}
    for command in (c for c in commands if distinct[*sorted(c.repeat), *c.tables] is c):
        named = "" if command.id == FORMAT_1 else f" {shell.quote(override('study', study))}"
        lines = [line + named for line in command.repeat]
        yield from map(Paragraph, command.needs)
        if not at_hand.issuperset(command.tables):
            files = " and ".join(edited(command))
            caveat = f"The report also ranks this {command.kind}, on {files} before an edit"
            yield from (Paragraph(f"{caveat}: {line}") for line in lines)
            continue
        if tuple(sorted(command.repeat)) not in finished:
            caveat = f"This {command.kind} was interrupted, so the report has fewer runs"
            yield from (Paragraph(f"{caveat}: {line}") for line in lines)
        yield from lines
