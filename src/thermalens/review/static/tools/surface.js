// Teaching the surface: strokes on what to inspect and on what to leave out, with a preview of what they teach.

import * as api from "../api.js";
import { html, segments, svg } from "../dom.js";
import { distance } from "../geometry.js";
import { actAndSync } from "../saving.js";
import { viewer } from "../stage.js";
import { state, update, watch } from "../store.js";

const HINT = "Paint on the surface, and on what to leave out.";
const brush = html("input", { type: "range", min: 3, max: 40, value: 12 });

const change = (changes) => update({ draft: { ...state.draft, ...changes } });
const painting = () => state.tool === "surface" && state.draft && state.scene?.image === "visible";
const strokes = () => state.scene.capture.correction.strokes;

function strokeShape({ points, radius_px, surface }) {
  const d = `${viewer.line(points)}h0`;
  return svg("path", {
    class: `stroke ${surface ? "kept" : "dropped"}`,
    d,
    "stroke-width": 2 * radius_px * viewer.scale,
  });
}

export const surface = {
  label: "Teach the surface",
  key: "h",
  icon: "M17 3l-7.5 6 2 2zM9 10.5c-3 0-2 4-6 5.5 4 2 8 0 7.5-4z",
  possible: ({ capture }) => capture.hasPhoto,
  start: () => ({ surface: true }),
  press(start) {
    const stroke = { points: [start], radius_px: brush.value / viewer.scale, surface: state.draft.surface };
    change({ stroke });
    return {
      move(point) {
        if (distance(point, stroke.points.at(-1)) > stroke.radius_px / 2) stroke.points.push(point);
        change({ stroke });
      },
      async end() {
        await actAndSync({ do: "paint", capture: state.scene.capture.id, add: [stroke] });
        if (state.draft?.stroke === stroke) change({ stroke: null });
      },
    };
  },
  shapes: () => [...strokes(), state.draft.stroke].filter(Boolean).map(strokeShape),
  options() {
    const choose = (paint) => change({ surface: paint === "kept" });
    const clear = () => actAndSync({ do: "paint", capture: state.scene.capture.id, remove: strokes() });
    return [
      segments(
        "Paint",
        { kept: "Inspect", dropped: "Leave out" },
        state.draft.surface ? "kept" : "dropped",
        choose,
      ),
      html("label", {}, "Brush", brush),
      html("span", {}, state.draft.status ?? HINT),
      html("button", { disabled: !strokes().length, onclick: clear }, "Clear"),
    ];
  },
};

let previewed = null;

watch(["scene", "draft"], async () => {
  if (!painting()) return (previewed = null);
  const wanted = `captures/${encodeURIComponent(state.scene.capture.id)}/surface?v=${state.survey.revision}`;
  if (wanted === previewed) return;
  previewed = wanted;
  if (!state.survey.taught) return change({ veil: null, status: null });
  change({ status: "Learning…" });
  const shown = await api.freshPicture(wanted).then(
    (veil) => ({ veil, status: "What is red would be left out." }),
    (error) => ({ veil: null, status: error.message }),
  );
  if (wanted === previewed) change(shown);
});
