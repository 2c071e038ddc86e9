// The queue: one visit after another, whatever goes wrong.

import { call } from "./api.js";
import * as camera from "./camera.js";
import { report } from "./faults.js";
import { offerControls, onCameraChosen } from "./lens.js";
import { askMissing } from "./missing.js";
import { $, showControls, showText } from "./screen.js";
import { visit } from "./visit.js";

let turn, nextPurpose;

function startAgain(purpose) {
  nextPurpose = purpose;
  turn.abort();
  showText("starting", "WORKING");
  showControls();
}

async function serve(purpose, signal) {
  const info = await call("GET", "info", { signal });
  if (await camera.open()) await offerControls();
  const query = purpose ? { purpose } : {};
  if (purpose === "ten_fingers" && !(query.missing = await askMissing(info.linger, signal))) return;
  await visit(info, query, signal);
}

$("again").onclick = () => startAgain();
$("retake").onclick = () => startAgain("enroll");
$("ten").onclick = () => startAgain("ten_fingers");
onCameraChosen(startAgain);

showText("starting", "STARTING");
for (;;) {
  const purpose = nextPurpose;
  [turn, nextPurpose] = [new AbortController(), undefined];
  try {
    await serve(purpose, turn.signal);
  } catch (error) {
    if (error.code === "no_capture") startAgain();
    if (!turn.signal.aborted) await report(error);
  }
}
