// A click on a heading sorts the table by that column. Missing values stay last both ways.
// A table that was cut has no buttons: the first of its rows need not be the first of all.
const byText = new Intl.Collator("en", { numeric: true }).compare;

function sortKey(cell, numeric) {
  if (!numeric) return cell.textContent === "–" ? undefined : cell.textContent;
  return cell.dataset.value && Number(cell.dataset.value.replace("inf", "Infinity"));
}

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const numeric = heading.classList.contains("n");
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const keyed = [...body.rows].map((row) => [sortKey(row.cells[heading.cellIndex], numeric), row]);
  keyed.sort(([a], [b]) => {
    if (a === undefined || b === undefined) return (a === undefined) - (b === undefined);
    return sign * (numeric ? (a > b) - (a < b) : byText(a, b));
  });
  body.append(...keyed.map(([, row]) => row));
}

for (const heading of document.querySelectorAll("th:has(button)")) {
  heading.addEventListener("click", () => sortBy(heading));
}
