// Asks which fingers a visitor cannot show, before all ten are captured.

import { $, showControls, showGauge, showText } from "./screen.js";
import texts from "./texts.js";

const DIGITS = ["THUMB", "INDEX", "MIDDLE", "RING", "LITTLE"];
const PATIENCE = 3; // times as long as a capture lingers, since there is more to read

const unticked = () => [...$("missing").querySelectorAll("input:not(:checked)")].map((box) => box.value);

// Resolves with their names, or with nothing if the visitor leaves or starts again.
export function askMissing(lingerSeconds, signal) {
  $("missing").reset();
  showText("starting", "MISSING");
  showGauge(null, 0);
  showControls("missing", "again");
  let timer;
  return new Promise((resolve) => {
    $("missing").onchange = () => {
      clearTimeout(timer);
      timer = setTimeout(resolve, 1000 * PATIENCE * lingerSeconds);
      $("begin").disabled = unticked().length === 2 * DIGITS.length;
    };
    $("missing").onchange();
    $("missing").onsubmit = (event) => {
      event.preventDefault();
      resolve(unticked());
    };
    signal.addEventListener("abort", () => resolve());
  });
}

for (const hand of $("missing").querySelectorAll("fieldset")) {
  for (const digit of DIGITS) {
    const box = Object.assign(document.createElement("input"), { type: "checkbox", defaultChecked: true });
    box.value = `${hand.name}_${digit}`;
    hand.appendChild(document.createElement("label")).append(box, texts[digit]);
  }
}
