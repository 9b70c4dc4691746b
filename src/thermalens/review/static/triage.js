// Moving through the list, and deciding on findings.

import { act } from "./saving.js";
import { captureRow, findingRow, state, tell, update } from "./store.js";

export const STATUSES = { unreviewed: "Unreviewed", accepted: "Accepted", rejected: "Rejected" };
export const PRIORITIES = { high: "High", medium: "Medium", low: "Low", unrated: "Unrated" };
export const DEPTHS = { subsurface: "Subsurface", surface: "Surface", unknown: "Unknown" };

const onFindings = () => state.tab === "findings";
const allRows = () => (onFindings() ? state.survey.findings : state.survey.captures);
export const currentId = () => (onFindings() ? state.selected : state.captureId);

/** The rows of the open tab that pass the filters. */
export function listed(rows = allRows()) {
  const { text = "", ...wanted } = state.filters;
  const sought = text.trim().toLowerCase();
  const tests = onFindings() ? Object.entries(wanted).filter(([, value]) => value) : [];
  const words = (row) => row.name ?? `${row.id} ${row.note} ${captureRow(row.capture).name}`;
  return rows.filter(
    (row) =>
      tests.every(([name, value]) => row[name] === value) &&
      (!sought || words(row).toLowerCase().includes(sought)),
  );
}

/** The listed rows after the current one, and those before it. The current one need not be listed. */
function around() {
  const rows = allRows();
  const index = rows.findIndex((row) => row.id === currentId());
  return [listed(rows.slice(index + 1)), listed(rows.slice(0, Math.max(index, 0)))];
}

export const following = () => around()[0];

/** The listed findings that still want a decision, from the current one round to it. */
export const waiting = () =>
  around()
    .flat()
    .filter((row) => row.status === "unreviewed");

const unreviewedIn = (capture) =>
  capture.findings.find((id) => findingRow(id).status === "unreviewed") ?? null;

export function open(row) {
  if (!row) return;
  if (row.capture) return update({ selected: row.id, captureId: row.capture });
  // A finding that is being mended comes along, so that it can be outlined where the detector missed it.
  update({ selected: state.tool === "mend" ? state.selected : unreviewedIn(row), captureId: row.id });
}

export function step(direction) {
  const [after, before] = around();
  open(direction > 0 ? after[0] : before.at(-1));
}

export function stepSighting(direction) {
  const captures = state.scene?.details?.captures ?? [];
  const captureId = captures.at((captures.indexOf(state.captureId) + direction) % captures.length);
  if (captureId) update({ captureId });
}

/** Change the selected finding. It shows at once, ahead of the server's answer. */
export function decide(changes, gesture) {
  if (!findingRow()) return;
  Object.assign(findingRow(), changes);
  act({ do: "decide", finding: state.selected, ...changes }, gesture);
  update({ survey: state.survey });
}

/** Accept or reject, and go on to the next finding that is unreviewed. */
export function settle(status) {
  const was = findingRow()?.status;
  decide({ status });
  if (!was) return;
  if (!onFindings()) return update({ selected: unreviewedIn(captureRow()) ?? state.selected });
  const [next] = waiting();
  if (next) open(next);
  else if (was === "unreviewed") tell("Every finding in the list is settled.", "done");
}

export function cycle(name, choices) {
  const values = Object.keys(choices);
  decide({ [name]: values[(values.indexOf(findingRow()?.[name]) + 1) % values.length] });
}

export function toggleChecked() {
  const row = captureRow();
  row.checked = !row.checked;
  act({ do: "check", capture: row.id, checked: row.checked });
  update({ survey: state.survey });
}
