"""The models that a forecast averages, in words."""

from collections.abc import Sequence

from workbench.data.columns import abridge
from workbench.data.forecast.examples import own_lags, seasons_text
from workbench.model.ensemble import Member
from workbench.model.model import Model
from workbench.run.job import Job

_TRANSFORMED = {"log": "the logarithm", "sqrt": "the square root", "cbrt": "the cube root"}


def _name(member: Member, job: Job) -> str:
    recipe = member.encoder.document["forecast"]
    hidden = "-".join(map(str, job.setup.spec.network.hidden))
    kind = f"a network of {hidden} nodes" if hidden else "a linear model"
    series = _TRANSFORMED.get(recipe["transform"], "the values")
    if recipe["adjusted"] and recipe["seasons"]:
        series = series.replace("the ", "the deseasonalised ")
    lags = own_lags(recipe)
    averages = any(len(feature["lags"]) > 1 for feature in recipe["features"])
    seen = f"lag{'s' * (len(lags) > 1)} {abridge(lags)}{' and moving averages' * averages}"
    return f"{kind} on {'changes of ' * recipe['changes']}{series} ({seen})"


def described(model: Model, jobs: Sequence[Job]) -> str:
    named = [_name(member, job) for member, job in zip(model.members, jobs, strict=True)]
    recipes = [member.encoder.document["forecast"] for member in model.members]
    seasons = seasons_text(max(recipes, key=lambda recipe: recipe["seasons"]))
    if len(named) == 1:
        return named[0] + seasons
    shares = [recipe["share"] for recipe in recipes]
    networks = sum(s for s, job in zip(shares, jobs, strict=True) if job.setup.spec.network.hidden)
    mix = {0: "all linear", sum(shares): "all networks"}.get(
        networks, f"{networks / sum(shares):.0%} networks and the rest linear"
    )
    listed = "; ".join(f"{s / sum(shares):.0%} {n}" for s, n in zip(shares, named, strict=True))
    return f"a weighted average of {len(named)} models, {mix}{seasons}: {listed}"
