"""The classic rules of thumb for how many training rows a network needs."""

from typing import NamedTuple


class Rule(NamedTuple):
    text: str
    rows_needed: int


def sample_rules(inputs: int, widest_hidden: int, weights: int) -> list[Rule]:
    """N is the number of training rows and W the number of weights and biases."""
    hidden = [Rule("nodes in a hidden layer < N − 1", widest_hidden + 2)] if widest_hidden else []
    return [
        Rule("inputs < N − 1", inputs + 2),
        *hidden,
        Rule("N > W: more rows than unknowns", weights + 1),
        Rule("N ≥ 2 W: the least advised", 2 * weights),
        Rule("N ≥ 5 W: the stricter advice", 5 * weights),
        Rule("N ≥ 10 W: that is, N ≈ W/ε for an error ε of 10%", 10 * weights),
    ]
