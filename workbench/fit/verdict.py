"""What a search found, in plain sentences."""

from collections import Counter
from collections.abc import Iterator

from workbench.analysis.statistics import Interval
from workbench.data.columns import abridge
from workbench.fit.findings import Findings
from workbench.fit.search import Found, Refitted
from workbench.report.numbers import counted, format_number, format_share
from workbench.run.job import Job

_FEW_ROWS = 60
_FEW_TEST_ROWS = 20


def _name(job: Job) -> str:
    spec = job.setup.spec
    if spec.network.hidden:
        nodes = (
            "1 node"
            if spec.network.hidden == (1,)
            else f"{job.setup.params['network.hidden']} nodes"
        )
        name = f"{nodes} ({spec.network.activation[0]}, {spec.trainer.name})"
    else:
        penalised = spec.trainer.name == "br" or spec.trainer.weight_decay
        kind = "logistic" if spec.network.output == "softmax" else "linear"
        name = f"{'regularised' if penalised else 'plain'} {kind} regression"
    pca = spec.transform.pca
    return f"{name} on {pca:.0f} principal components" if pca and pca >= 1 else name


def _described(chosen: Refitted) -> str:
    if len(chosen.jobs) == 1:
        network = "a network of " if chosen.jobs[0].setup.spec.network.hidden else ""
        return f"{network}{_name(chosen.jobs[0])}, with {counted(chosen.model.n_weights, 'weight')}"
    kinds = Counter(map(_name, chosen.jobs)).most_common()
    listed = "; ".join(f"{count} with {name}" for name, count in kinds)
    return f"an ensemble of {len(chosen.jobs)} networks: {listed}"


class _Wording:
    def __init__(self, found: Found, findings: Findings) -> None:
        self._found = found
        self._findings = findings
        self._classes = found.dataset.task == "classification"
        self._number = "{:.1%}".format if self._classes else format_number
        several = len(found.dataset.targets) > 1
        unit = "RMSE, in standard deviations of each target," if several else "RMSE"
        self._measure = "accuracy" if self._classes else unit
        self._folded = len(found.folds.trials) > 1
        how = "cross-validated" if self._folded else "validation"
        self._validated = f"{how} {'accuracy' if self._classes else 'RMSE'}"

    def _with_limits(self, interval: Interval) -> str:
        value, low, high = map(self._number, interval)
        return f"{value} (95% limits {low} to {high})"

    def rivals(self) -> Iterator[str]:
        mean, plain = self._findings.mean, self._findings.plain
        guess = "guessing the commonest class" if self._classes else "predicting the mean"
        ours = self._number(self._findings.ensemble.cross_validated.value)
        figures = f"{self._validated} {ours} against"
        if not mean.is_beaten:
            yield (
                f"Nothing beats {'the commonest class' if self._classes else 'the mean'} by more "
                f"than luck could: {figures} {self._number(mean.cross_validated.value)} for "
                f"{guess}. These rows do not show that the inputs predict the target."
            )
        elif plain:
            outcome = "The model beats" if plain.is_beaten else "No candidate clearly beats"
            judged = " in log-loss" if self._classes else ""
            yield (
                f"{outcome} plain regression{judged}: {figures} "
                f"{self._number(plain.cross_validated.value)}, and "
                f"{self._number(mean.cross_validated.value)} for {guess}."
            )

    def estimate(self) -> Iterator[str]:
        score, folds = self._findings.ensemble, self._found.folds
        validated = counted(len(self._found.race.averages.actual), "row")
        method = "cross-validation over" if self._folded else "the validation part of"
        tested = len(folds.final.split.test)
        if score.test and tested >= _FEW_TEST_ROWS:
            yield (
                f"On new rows, expect an {self._measure} of {self._with_limits(score.test)}. That "
                f"is measured on {counted(tested, 'test row')} that the search never saw."
            )
            return
        yield (
            f"On new rows, expect an {self._measure} of {self._with_limits(score.cross_validated)}."
            f" {'That' if tested else 'No rows were held out, so that'} rests on {method} "
            f"{validated}, each predicted by networks trained and picked without it."
        )
        if score.test:
            yield (
                f"On the {counted(tested, 'test row')}, too few to rely on, it is "
                f"{self._with_limits(score.test)}."
            )

    def single(self) -> Iterator[str]:
        found, score = self._found, self._findings.single
        if [job.identity for job in found.single.jobs] == [j.identity for j in found.ensemble.jobs]:
            return
        test = f", test {self._number(score.test.value)}" if score.test else ""
        yield (
            "The smallest single model that is as good as the best single one is "
            f"{_described(found.single)} ({self._validated} "
            f"{self._number(score.cross_validated.value)}{test})."
        )

    def caveats(self) -> Iterator[str]:
        found = self._found
        split = found.folds.final.split
        if (rows := len(split.train) + len(split.test)) < _FEW_ROWS:
            yield (
                f"{counted(rows, 'row')} can settle little: {self._findings.indistinguishable} "
                "candidates are level with the best, "
                "and other rows could well choose another model."
            )
        if missed := self._findings.missed_classes:
            yield (
                f"The model never recognised {abridge(missed)} in validation, whatever its "
                "accuracy. More such rows, or split.balance=true, may help."
            )
        if interval := found.ensemble.model.interval:
            widths = ", ".join(
                f"±{format_number(width)} for {name}"
                for name, width in zip(found.dataset.targets, interval.half_widths, strict=True)
            )
            yield f"Predictions carry a {format_share(interval.coverage)} interval of {widths}."


def verdict_of(found: Found, findings: Findings) -> list[str]:
    wording = _Wording(found, findings)
    chosen = f"Of {found.race.tried} candidates, the chosen model is {_described(found.ensemble)}."
    return [chosen, *wording.estimate(), *wording.rivals(), *wording.single(), *wording.caveats()]
