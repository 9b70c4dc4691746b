// Each part of the page wires itself to the state when it is imported.

import * as api from "./api.js";
import { byId } from "./dom.js";
import "./keys.js";
import "./panels/capture.js";
import "./panels/display.js";
import "./panels/finding.js";
import "./panels/header.js";
import { sync } from "./saving.js";
import { state, update } from "./store.js";
import { open, waiting } from "./triage.js";

update({ palettes: await api.get("palettes") });
await sync();
const findings = state.survey?.findings;
if (!findings) byId("saved").textContent = state.fault;
else if (!findings.length) update({ tab: "captures" });
else if (findings[0].status !== "unreviewed") open(waiting()[0]);
