"""The models that a forecast averages, in words."""

from collections.abc import Sequence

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
    return f"{kind} on {'changes of ' * recipe['changes']}{series}"


def described(model: Model, jobs: Sequence[Job]) -> str:
    named = [_name(member, job) for member, job in zip(model.members, jobs, strict=True)]
    if len(named) == 1:
        return named[0]
    shares = [member.encoder.document["forecast"]["share"] for member in model.members]
    networks = sum(s for s, job in zip(shares, jobs, strict=True) if job.setup.spec.network.hidden)
    mix = {0: "all linear", sum(shares): "all networks"}.get(
        networks, f"{networks / sum(shares):.0%} networks and the rest linear"
    )
    listed = "; ".join(f"{s / sum(shares):.0%} {n}" for s, n in zip(shares, named, strict=True))
    return f"a weighted average of {len(named)} models, {mix}: {listed}"
