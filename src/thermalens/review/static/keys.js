// The keyboard, and the page that lists it.

import { byId, fill, html } from "./dom.js";
import { chooseTab } from "./panels/list.js";
import { undo } from "./saving.js";
import { VIEWS, chooseView } from "./scene.js";
import { toggleFit, viewer } from "./stage.js";
import { state, update } from "./store.js";
import { TOOLS, confirm, take } from "./tools/toolbox.js";
import {
  DEPTHS,
  PRIORITIES,
  cycle,
  open,
  settle,
  step,
  stepSighting,
  toggleChecked,
  waiting,
} from "./triage.js";

const ZOOM_STEP = 1.4;
const SIGNS = {
  arrowdown: "↓",
  arrowup: "↑",
  arrowleft: "←",
  arrowright: "→",
  " ": "Space",
  enter: "Enter",
  escape: "Esc",
};
const showKeys = () => byId("keys").showModal();

// The keys, what they do in words, and the deed. Only moving repeats when a key is held.
const MOVING = [
  [["j", "arrowdown"], "Next", () => step(1)],
  [["k", "arrowup"], "Previous", () => step(-1)],
  [["arrowright"], "Next sighting", () => stepSighting(1)],
  [["arrowleft"], "Previous sighting", () => stepSighting(-1)],
  [["+", "="], "Zoom in", () => viewer.zoom(ZOOM_STEP)],
  [["-"], "Zoom out", () => viewer.zoom(1 / ZOOM_STEP)],
];
const COMMANDS = [
  [["a"], "Accept, and go on", () => settle("accepted")],
  [["r"], "Reject, and go on", () => settle("rejected")],
  [[" "], "Skip to the next unreviewed", () => open(waiting()[0])],
  [["u"], "Undo", undo],
  [["n"], "Write a note", () => byId("note").focus()],
  [["t"], "Change the kind", () => cycle("kind", state.survey.kinds)],
  [["d"], "Change the depth", () => cycle("depth", DEPTHS)],
  [["p"], "Change the priority", () => cycle("priority", PRIORITIES)],
  [["c"], "Capture checked all over", toggleChecked],
  [["e"], "List findings or captures", () => chooseTab(state.tab === "findings" ? "captures" : "findings")],
  [["/"], "Search", () => byId("filters").elements.text.select()],
  ...MOVING,
  ...Object.entries(VIEWS).map(([view, { label }], index) => [
    [`${index + 1}`],
    label,
    () => chooseView(view),
  ]),
  [["f"], "Whole picture, or the finding", toggleFit],
  [["o"], "Show or hide outlines", () => update({ outlines: !state.outlines })],
  ...Object.entries(TOOLS).map(([name, { key, label }]) => [[key], label, () => take(name)]),
  [["enter"], "Close a loop, keep a measurement", confirm],
  [["escape"], "Put the tool down", () => take("select")],
  [["?"], "These keys", showKeys],
];

addEventListener("keydown", (event) => {
  const { target } = event;
  const key = event.key.toLowerCase();
  if (!state.survey || byId("keys").open) return;
  if (target.matches("textarea, select, input:not([type=checkbox], [type=range])")) {
    return key === "escape" && target.blur();
  }
  // A control that was reached by Tab keeps its own keys.
  if (target.matches("button, a, input") && /^(enter| |arrow.*)$/.test(key)) return;
  const held = event.ctrlKey || event.metaKey || event.altKey;
  const command = COMMANDS.find(([keys]) =>
    keys.includes(held ? key === "z" && !event.shiftKey && "u" : key),
  );
  if (!command) return;
  event.preventDefault();
  if (!event.repeat || MOVING.includes(command)) command[2]();
});

// After the mouse has used a control, the keys go back to the page.
addEventListener(
  "click",
  ({ target, detail }) => detail && target.closest("button, a, [type=checkbox], [type=range]")?.blur(),
);
addEventListener("change", ({ target }) => target.matches("select") && target.blur());

byId("help").onclick = showKeys;
fill(
  byId("keys").querySelector("dl"),
  COMMANDS.map(([keys, label]) =>
    html(
      "div",
      {},
      html(
        "dt",
        {},
        keys.map((key) => html("kbd", {}, SIGNS[key] ?? key.toUpperCase())),
      ),
      html("dd", {}, label),
    ),
  ),
);
