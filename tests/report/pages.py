"""What a careful reader would object to in a report's figures, measured in the browser."""

_LABELS = """
const labels = (svg) => [...svg.querySelectorAll("text")]
    .filter((text) => text.textContent.trim())
    .map((text) => ({
        name: `${svg.closest("figure").id}: ${text.textContent}`,
        box: text.getBoundingClientRect(),
        slanted: Math.abs(text.getCTM().a * text.getCTM().b) > 0.01,
    }));
const pictures = [...document.querySelectorAll("figure svg")];
"""


def clipped_labels(page):
    check = """return pictures.flatMap((svg) => {
        const edge = svg.getBoundingClientRect();
        return labels(svg).filter(({box}) => box.left < edge.left - 1 || box.top < edge.top - 1
            || box.right > edge.right + 1 || box.bottom > edge.bottom + 1).map(({name}) => name);
    });"""
    return page.evaluate(f"() => {{{_LABELS}{check}}}")


def overlapping_labels(page):
    """Slanted labels are left out, since their boxes overlap where their letters do not."""
    check = """return pictures.flatMap((svg) => {
        const level = labels(svg).filter(({slanted}) => !slanted);
        const overlap = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 2
            && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 4;
        return level.flatMap((one, place) => level.slice(0, place)
            .filter((other) => overlap(one.box, other.box))
            .map((other) => `${one.name} / ${other.name}`));
    });"""
    return page.evaluate(f"() => {{{_LABELS}{check}}}")
