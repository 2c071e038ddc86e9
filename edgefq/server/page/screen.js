// The words, the gauge and the controls that are on show.

import texts from "./texts.js";

export const $ = (id) => document.getElementById(id);
export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

function write(id, text) {
  if ($(id).textContent !== text) $(id).textContent = text; // or a screen reader repeats it
}

// The phase sets the colour: starting, guiding, good, done or failed.
export function show(phase, headline, detail = "", prompt = "") {
  document.body.dataset.phase = phase;
  write("hint", headline);
  write("detail", detail);
  write("prompt", prompt);
}

export function showText(phase, key, prompt) {
  show(phase, texts[key], texts[`${key}_NEXT`], prompt);
}

export function showGauge(score, progress) {
  $("gauge").classList.toggle("empty", score === null);
  write("score", String(score ?? "–"));
  $("progress").style.strokeDashoffset = 1 - progress;
}

export function showControls(...ids) {
  for (const control of document.querySelectorAll(".control")) control.hidden = !ids.includes(control.id);
}

for (const element of document.querySelectorAll("[data-text]")) {
  const text = texts[element.dataset.text];
  if (element instanceof HTMLInputElement) element.placeholder = element.ariaLabel = text;
  else element.textContent = text;
}
