// The selected finding: the verdict on it, its figures and its note.

import { byId, figures, fill, html, options, segments } from "../dom.js";
import { findingRow, state, watch } from "../store.js";
import { DEPTHS, PRIORITIES, STATUSES, decide, settle } from "../triage.js";

const ORIGINS = { drawn: "Drawn by hand.", kept: "Kept from an earlier run; the latest did not detect it." };
const note = byId("note");

function verdictButton(row, status, label, key) {
  const pressed = row.status === status;
  const onclick = () => (pressed ? decide({ status: "unreviewed" }) : settle(status));
  return html(
    "button",
    { class: status, "aria-pressed": pressed, onclick },
    label,
    html("kbd", { "aria-hidden": true }, key),
  );
}

const field = (label, key, control) =>
  html("div", { class: "field" }, html("span", {}, label, html("kbd", {}, key)), control);

function content(row, details) {
  const { kinds } = state.survey;
  const onchange = ({ target }) => decide({ kind: target.value });
  const remarks = details ? [details.evidence, details.apart, ORIGINS[details.origin], details.position] : [];
  return [
    html(
      "h2",
      {},
      html("b", {}, row.id),
      kinds[row.kind],
      html("span", { class: `pill ${row.status}` }, STATUSES[row.status]),
    ),
    html(
      "div",
      { class: "verdicts" },
      verdictButton(row, "accepted", "Accept", "A"),
      verdictButton(row, "rejected", "Reject", "R"),
    ),
    field("Kind", "T", html("select", { "aria-label": "Kind", onchange }, options(kinds, row.kind))),
    field(
      "Depth",
      "D",
      segments("Depth", DEPTHS, row.depth, (depth) => decide({ depth })),
    ),
    field(
      "Priority",
      "P",
      segments("Priority", PRIORITIES, row.priority, (priority) => decide({ priority })),
    ),
    details && figures(details.figures),
    remarks.filter(Boolean).map((text) => html("p", { class: "remark" }, text)),
  ];
}

note.oninput = () => decide({ note: note.value }, `note ${state.selected}`);
note.onkeydown = (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  note.blur();
};

let drawn = null;

watch(["survey", "selected", "scene"], () => {
  const row = findingRow();
  byId("finding").hidden = !row;
  if (!row) return;
  const details = state.scene?.details?.id === row.id ? state.scene.details : null;
  // Drawing the same again would close an open menu, or take a button from under a click.
  const wanted = JSON.stringify([{ ...row, note: null }, details]);
  if (wanted !== drawn) fill(byId("verdict"), content(row, details));
  drawn = wanted;
  if (note.value !== row.note) note.value = row.note;
});
