"""What a careful reader would object to in a report's figures, measured in the browser."""

_LABELS = """
const pictures = [...document.querySelectorAll("figure svg")];
const named = (node) => `${node.closest("figure").id}: ${node.textContent.trim()}`;
const labels = (svg) => [...svg.querySelectorAll("text")].filter((text) => text.textContent.trim());
"""


def _found(page, check):
    return page.evaluate(f"() => {{{_LABELS} return pictures.flatMap((svg) => {{{check}}});}}")


def clipped_labels(page):
    check = """const edge = svg.getBoundingClientRect();
        return labels(svg).filter((text) => {
            const box = text.getBoundingClientRect();
            return box.left < edge.left - 1 || box.top < edge.top - 1
                || box.right > edge.right + 1 || box.bottom > edge.bottom + 1;
        }).map(named);"""
    return _found(page, check)


def overlapping_labels(page):
    """Two turned rectangles overlap unless they lie apart along an edge of one of them."""
    check = """const boxes = labels(svg).map((text) => {
            const {x, y, width, height} = text.getBBox(), turn = text.getScreenCTM();
            const blank = 0.2 * height;  // a line is taller than its letters
            const corners = [x, x + width].flatMap((a) => [y + blank, y + height - blank]
                .map((b) => new DOMPoint(a, b).matrixTransform(turn)));
            return {text, corners, edges: [[turn.a, turn.b], [turn.c, turn.d]]};
        });
        const along = (box, [a, b]) => box.corners.map(({x, y}) => a * x + b * y);
        const before = (a, b, edge) => Math.max(...along(a, edge)) <= Math.min(...along(b, edge));
        const apart = (a, b) => [...a.edges, ...b.edges]
            .some((edge) => before(a, b, edge) || before(b, a, edge));
        return boxes.flatMap((one, place) => boxes.slice(0, place)
            .filter((other) => !apart(one, other))
            .map((other) => `${named(one.text)} / ${named(other.text)}`));"""
    return _found(page, check)


def repeated_labels(page):
    """Among one axis's ticks, a legend's entries, the panels' x titles, or a surface's titles."""
    check = """const all = (parent, selector) => [...parent.querySelectorAll(selector)];
        const level = (label) => Math.abs(label.querySelector("text").getCTM().b) < 0.01;
        const sets = [
            ...all(svg, ".axis").map((axis) => all(axis, ".tick .label")),
            all(svg, ".legend .label"),
            all(svg, ".axis > .label").filter(level),
            all(svg, ":scope > .label").filter((label) => !level(label)),
        ];
        return sets.flatMap((set) => set.map(named)
            .filter((name, place, names) => names.indexOf(name) < place));"""
    return _found(page, check)


def figure_faults(page):
    bitmaps = _found(page, 'return [...svg.querySelectorAll("image")].map(named);')
    return [
        *(f"clipped in {label}" for label in clipped_labels(page)),
        *(f"overlap in {pair}" for pair in overlapping_labels(page)),
        *(f"repeated in {label}" for label in repeated_labels(page)),
        *(f"bitmap in {figure}" for figure in bitmaps),
    ]
