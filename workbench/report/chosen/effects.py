"""What the inputs do: their importance, response curves and the output's extremes."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from workbench.analysis.diagnostics.chosen import Chosen, evenly
from workbench.analysis.diagnostics.hold import Value
from workbench.analysis.diagnostics.importance import importances
from workbench.analysis.diagnostics.response import Curve, Response
from workbench.arrays import IntArray
from workbench.data.table import Column, holds_words
from workbench.report import style
from workbench.report.blocks import Block, Chart, Listing, Paragraph
from workbench.report.chosen.classification import class_labels, drawn_classes
from workbench.report.chosen.contours import pair_charts
from workbench.report.chosen.inputs import (
    cycle_note,
    label_input,
    peers_noun,
    shown,
    target_title,
    written,
)
from workbench.report.chosen.regression import MOST_TARGETS, has_fit_curve
from workbench.report.labels import shortened
from workbench.report.style import add_legend, new_figure
from workbench.report.ticks import arranged, name_ticks

_MOST_RANKED = 15
_MOST_PANELS = 12  # over all targets
_MOST_SEARCHED = 30
_MOST_WORDS = 12
_MOST_BOLD_POINTS = 200


def effect_blocks(chosen: Chosen, hold: Mapping[str, Value]) -> list[Block]:
    response, inputs = Response.of(chosen, hold), list(chosen.model.input_names)
    blocks: list[Block] = []
    if len(inputs) > 1:
        rises = importances(chosen)
        inputs = list(rises.columns)
        blocks += [Paragraph(_holding(response, hold)), *_importance(chosen, rises)]
    targets = range(min(len(chosen.model.target_names), MOST_TARGETS))
    panels = _MOST_PANELS if len(inputs) <= _MOST_PANELS else _MOST_PANELS // 2
    curves = response.curves(inputs[: max(panels // len(targets), 3)])
    if not has_fit_curve(chosen):
        blocks += [_response_chart(response, curves, target) for target in targets]
    if chosen.model.task == "regression":
        blocks += pair_charts(response, inputs, targets)
        blocks.append(_single_extremes(chosen, curves, targets))
        if 2 <= len(inputs) - len(response.held) <= _MOST_SEARCHED:
            blocks.append(_joint_extremes(response, inputs, targets))
    return blocks


def _holding(response: Response, hold: Mapping[str, Value]) -> str:
    chosen, base = response.chosen, response.base

    def listed(names: list[str]) -> str:
        return ", ".join(f"{name} = {written(chosen, name, base[name])}" for name in names)

    text = "This section describes the model; it shows cause only if the data came from a trial."
    if response.held:
        text += f" Held as asked while another input varies: {listed(list(response.held))}."
    if others := [name for name in base if name not in response.held]:
        who = "Any other input" if response.held else "While one input varies, each other one"
        words = " or commonest word" if "word" in chosen.model.input_kinds.values() else ""
        text += f" {who} stays at its median{words} on the training rows"
        text += f" ({listed(others)})." if len(others) <= 8 else "."
    for name in response.held_outside():
        text += f" The value of {name} lies outside the training range, so this is guesswork."
    if unused := [name for name in hold if name not in base]:
        text += f" Not inputs of this model, so not held: {', '.join(unused)}."
    if not hold:
        text += " To choose the values, use workbench report --hold COLUMN=VALUE."
    return text


def _importance(chosen: Chosen, rises: pd.DataFrame) -> list[Block]:
    top = rises.iloc[:, :_MOST_RANKED]
    places = np.arange(top.shape[1])
    figure, (axes,) = new_figure(width=2.9, height=max(0.21 * len(places), 1.0))
    axes.barh(places, top.median(), height=0.7, color=style.COLOURS[5])
    caption = (
        "How far the model relies on each input: the rise in MSE when that input is shuffled, as "
        "a multiple of the target’s variance. No test row is used."
    )
    if len(top) > 1:
        heights = places + np.linspace(-0.22, 0.22, len(top))[:, None]
        axes.plot(top.to_numpy().ravel(), heights.ravel(), ".", color=style.INK, markersize=2.5)
        caption += f" Dots are {peers_noun(chosen)}, and bars their median."
        # One wild network would otherwise flatten every bar.
        if top.max(axis=None) > (limit := 4 * top.median().max()) > 0:
            axes.set_xlim(max(min(top.min(axis=None), 0), -limit), limit)
            caption += f" Dots beyond the axis: {(top > limit).to_numpy().sum()}."
    if rises.shape[1] > len(places):
        caption += f" These are the leading {len(places)} of {rises.shape[1]:,} inputs."
    axes.set_yticks(places, list(shortened(rises.columns, 30).values())[: len(places)])
    axes.set(xlabel="Importance", ylim=(len(places) - 0.5, -0.5))
    axes.tick_params(axis="y", length=0)

    frame = pd.DataFrame({"Input": rises.columns, "Importance": rises.median().to_numpy()})
    note = "Inputs that move together share their importance, in a way that can differ by run."
    if len(rises) > 1:
        frame["Lowest"], frame["Highest"] = rises.min().to_numpy(), rises.max().to_numpy()
        frame["Ranked first in"] = (rises.rank(axis=1, ascending=False) == 1).sum().to_numpy()
        note = f"The median and range over {peers_noun(chosen)}. {note}"
    return [
        Chart("model-importance", caption, figure),
        Listing("model-importance", f"Input importance. {note}", frame, most_rows=_MOST_RANKED),
    ]


def _response_chart(response: Response, curves: dict[str, Curve], target: int) -> Chart:
    chosen, model = response.chosen, response.chosen.model
    columns = 4 if len(curves) in (4, 7, 8) or len(curves) > 9 else 3
    height = 2.2 if len(curves) <= 2 else 1.5
    words = [len(curve.levels) for curve in curves.values() if holds_words(curve.levels)]
    width = 72 * ((style.FULL + 0.25) / columns - 0.25)
    above = list(curves.values())[: (len(curves) - 1) // columns * columns]
    named = [_word_labels(curve.levels) for curve in above if holds_words(curve.levels)]
    depth = max((arranged(own, width, alone=False).depth for own in named), default=11)
    gap = (0.25, 0.6 + depth / 72)
    figure, panels = new_figure(len(curves), columns=columns, height=height, gap=gap, sharey=True)
    labels = class_labels(chosen)
    lines = {labels[k]: k for k in drawn_classes(chosen)} if model.classes else {"": target}
    for axes, (name, curve) in zip(panels, curves.items(), strict=True):
        _draw_curve(axes, response, name, curve, lines)
        label_input(axes, chosen, name)
    for axes in panels[::columns]:
        axes.set_ylabel(
            "Probability" if model.classes else target_title(chosen, target, 13 * height)
        )
    add_legend(figure)

    caption = "The output as each input moves over its training range, the others held."
    caption += cycle_note(chosen, curves)
    if len(curves) < len(response.base):
        caption += f" These are the {len(curves)} most important inputs."
    if len(lines) == 1 and len(chosen.peers) > 1:
        caption += f" The band holds the middle 80% of {peers_noun(chosen)}."
    if max(words, default=0) > _MOST_WORDS:
        caption += f" Only an input’s {_MOST_WORDS} commonest words are drawn."
    if len(words) < len(curves):
        caption += " Ticks along the foot are training rows."
    return Chart("model-response", caption, figure)


def _word_labels(words: Column) -> list[str]:
    return list(shortened(map(str, words[:_MOST_WORDS]), 18).values())


def _draw_curve(
    axes: Axes, response: Response, name: str, curve: Curve, lines: dict[str, int]
) -> None:
    words = holds_words(curve.levels)
    if words:
        kept = np.argsort(curve.levels[:_MOST_WORDS])
        curve = Curve(curve.levels[kept], curve.outputs[kept], curve.peers[:, kept])
    x = np.arange(len(curve.levels)) if words else curve.levels
    for place, (label, output) in enumerate(lines.items()):
        look = style.series(place)
        if words:
            look["linestyle"] = "none"
        marker = style.MARKERS[place] if len(x) <= _MOST_WORDS else None
        if len(x) > _MOST_BOLD_POINTS:
            look["linewidth"] = 0.4
        axes.plot(x, curve.outputs[:, output], marker=marker, label=label, **look)
        if len(lines) == 1 and len(curve.peers) > 1:
            low, high = np.quantile(curve.peers[:, :, output], [0.1, 0.9], axis=0)
            band = axes.vlines if words else axes.fill_between
            band(x, low, high, color=look["color"], alpha=0.2, linewidth=8 if words else 0)
    if words:
        name_ticks(axes, x, _word_labels(curve.levels))
        axes.set_xlim(-0.5, len(x) - 0.5)
        return
    rows = np.sort(response.training[name])
    rug = evenly(rows[rows >= x[0]], 60)
    foot = axes.get_xaxis_transform()
    axes.plot(rug, np.full(len(rug), 0.02), "|", c=style.MUTED, mew=0.5, transform=foot)
    axes.locator_params(axis="x", nbins=4)


def _single_extremes(chosen: Chosen, curves: dict[str, Curve], targets: range) -> Listing:
    rows = []
    for target in targets:
        for name, curve in curves.items():
            outputs = curve.outputs[:, target]
            row: dict[str, Value] = {"Input": name}
            if len(targets) > 1:
                row["Target"] = chosen.model.target_names[target]
            for word, pick in ("Highest", np.argmax), ("Lowest", np.argmin):
                row[f"{word} output"] = outputs[pick(outputs)]
                row[f"{word} at"] = shown(chosen, name, curve.levels[pick(outputs)])
                if len(curve.peers) > 1:
                    places = pick(curve.peers[:, :, target], axis=1)
                    row[f"{word} at, by run"] = _spread(chosen, name, curve, places)
            rows.append(row)
    caption = "Where the output is highest and lowest as one input moves over its training range."
    caption += cycle_note(chosen, curves)
    if len(chosen.peers) > 1:
        caption += f" “By run” is where the middle 80% of {peers_noun(chosen)} put it."
    return Listing("model-extremes", caption, pd.DataFrame(rows))


def _spread(chosen: Chosen, name: str, curve: Curve, places: IntArray) -> str:
    if holds_words(curve.levels):
        votes = np.bincount(places)
        return f"{curve.levels[votes.argmax()]} ({votes.max()} of {len(places)})"
    ends = curve.levels[np.quantile(places, [0.1, 0.9], method="nearest").astype(int)]
    return " to ".join(dict.fromkeys(written(chosen, name, end) for end in ends))


def _joint_extremes(response: Response, inputs: list[str], targets: range) -> Listing:
    chosen = response.chosen
    columns: dict[str, list[Value]] = {"Value": ["output", *inputs]}
    beyond = False
    for target in targets:
        measured = response.training[chosen.model.target_names[target]]
        for word, sign in ("Highest", 1), ("Lowest", -1):
            found = response.extreme(target, sign)
            beyond |= sign * found.output > (sign * measured).max() + 0.1 * np.ptp(measured)
            values = [shown(chosen, name, found.inputs[name]) for name in inputs]
            columns[f"{word} {chosen.model.target_names[target]}"] = [found.output, *values]
    caption = (
        "The highest and lowest output found when all inputs that are not held move together, "
        "each within its training range. Such a combination may be unlike any measured row: take "
        "it as a trial worth making, not as a result."
    )
    caption += cycle_note(chosen, [name for name in inputs if name not in response.held])
    if beyond:
        caption += " Here an output lies well beyond every training target, which is a poor sign."
    return Listing("model-optimum", caption, pd.DataFrame(columns))
