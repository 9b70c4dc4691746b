// The bars above and below the viewer: views, sightings, palette, level and span, and the temperature under the cursor.

import { byId, capitalised, fill, html, options } from "../dom.js";
import { frameOf, transform } from "../geometry.js";
import { VIEWS, chooseView } from "../scene.js";
import { autoRange, fromWorld, toggleFit, viewer } from "../stage.js";
import { state, update, watch } from "../store.js";
import { degreesSign, fromShown, paint, rangeWithin, toShown, valueAt } from "../thermogram.js";
import { stepSighting } from "../triage.js";

const RAMP = { size: [256, 1], data: Float32Array.from({ length: 256 }, (_, level) => level) };
const form = byId("display");
const { palette, low, high, level, span, auto } = form.elements;

/** The lowest value in the capture and the span of them all, which the two sliders are shares of. */
function extremes() {
  const [least, most] = rangeWithin(state.scene, frameOf(state.scene.capture.size), 0) ?? [0, 1];
  return [least, most - least || 1];
}

form.onsubmit = (event) => event.preventDefault();
auto.onclick = autoRange;
palette.onchange = () => update({ palette: palette.value });
byId("fit").onclick = toggleFit;
byId("outlines").onclick = () => update({ outlines: !state.outlines });

low.onchange = high.onchange = () => {
  const range = [low, high].map((input) => fromShown(input.valueAsNumber));
  update({ range: range[0] < range[1] ? range : state.range });
};

level.oninput = span.oninput = () => {
  const [least, whole] = extremes();
  const [middle, half] = [least + whole * level.value, (whole * 10 ** span.value) / 2];
  update({ range: [middle - half, middle + half] });
};

viewer.onhover = (point) => {
  const { scene } = state;
  const toThermal = point && scene?.values && !scene.map && fromWorld("thermal");
  const value = toThermal ? valueAt(scene, transform(toThermal, point)) : NaN;
  const degrees = scene?.capture.unit === "celsius";
  const text = degrees
    ? `${toShown(value).toFixed(1)} ${degreesSign()}`
    : `${value.toPrecision(3)} (relative)`;
  byId("cursor").value = Number.isNaN(value) ? "" : text.replace("-", "−");
};

watch(["range", "palette", "scene"], () => {
  const { scene, range } = state;
  const coloured = Boolean(range && scene?.values) && ["thermal", "swipe"].includes(scene.view);
  if (!palette.length)
    fill(
      palette,
      options(Object.fromEntries(Object.keys(state.palettes).map((name) => [name, capitalised(name)]))),
    );
  for (const control of [palette, low, high, level, span, auto]) control.disabled = !coloured;
  low.hidden = high.hidden = scene?.capture.unit !== "celsius";
  paint(byId("ramp"), RAMP, [0, 255]);
  if (!coloured) return;
  const [least, whole] = extremes();
  [low.value, high.value] = range.map((value) => toShown(value).toFixed(1));
  level.value = ((range[0] + range[1]) / 2 - least) / whole;
  span.value = Math.log10((range[1] - range[0]) / whole);
});

watch(["scene", "outlines"], () => {
  const { scene } = state;
  const viewButton = ([view, { label, possible }], index) => {
    const attributes = { "aria-pressed": view === scene?.view, disabled: !scene || !possible(scene.capture) };
    return html(
      "button",
      { ...attributes, title: `${label} (${index + 1})`, onclick: () => chooseView(view) },
      label,
    );
  };
  fill(byId("views"), Object.entries(VIEWS).map(viewButton));
  byId("outlines").setAttribute("aria-pressed", state.outlines);

  const captures = scene?.details?.captures ?? [];
  const stepper = (label, sign, direction) =>
    html("button", { class: "plain", "aria-label": label, onclick: () => stepSighting(direction) }, sign);
  fill(
    byId("sightings"),
    captures.length > 1 && [
      stepper("Previous sighting", "‹", -1),
      `Sighting ${captures.indexOf(scene.capture.id) + 1} of ${captures.length}`,
      stepper("Next sighting", "›", 1),
    ],
  );
});
