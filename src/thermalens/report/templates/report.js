// Sorts and filters the schedule, and the cards with it. Without scripts the report is simply complete.
const form = document.querySelector(".tools");
const COLUMNS = { priority: 1, kind: 2, depth: 3, status: 4, file: 5 };
const natural = new Intl.Collator("en", { numeric: true }).compare;
const ORDERS = {
  rank: (a, b) => a.rank - b.rank,
  number: (a, b) => natural(a.id, b.id),
  contrast: (a, b) => b.contrast - a.contrast,
  size: (a, b) => b.metres - a.metres || b.pixels - a.pixels,
  file: (a, b) => natural(a.cell("file"), b.cell("file")),
};

function readFinding(row, rank) {
  const id = row.cells[0].textContent;
  const [contrast, metres, pixels] = row.dataset.by.split(" ").map(Number);
  const card = row.id ? null : document.getElementById(id);
  const cell = (name) => row.cells[COLUMNS[name]].textContent.trim();
  const text = [...row.cells, card]
    .map((part) => part?.textContent)
    .join(" ")
    .toLowerCase();
  return { id, rank, row, card, contrast, metres, pixels, cell, text };
}

function show(findings) {
  const { text, order, ...wanted } = Object.fromEntries(new FormData(form));
  const fits = (finding) =>
    finding.text.includes(text.trim().toLowerCase()) &&
    Object.entries(wanted).every(([name, value]) => !value || finding.cell(name) === value);
  for (const finding of findings.toSorted(ORDERS[order])) {
    for (const part of [finding.row, finding.card].filter(Boolean)) {
      part.hidden = !fits(finding);
      part.parentNode.append(part);
    }
  }
  for (const listing of document.querySelectorAll(".listing")) {
    listing.hidden = !listing.querySelector(":is(tbody tr, .card):not([hidden])");
  }
  const shown = findings.filter((finding) => !finding.row.hidden).length;
  const notice = document.getElementById("filtered");
  notice.hidden = shown === findings.length;
  notice.textContent = `A filter is on: ${shown} of ${findings.length} findings are shown.`;
}

if (form) {
  let findings;
  form.hidden = false;
  form.onsubmit = (event) => event.preventDefault();
  form.oninput = () =>
    show((findings ??= [...document.querySelectorAll(".schedule tbody tr")].map(readFinding)));
}
