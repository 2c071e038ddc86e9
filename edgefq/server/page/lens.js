// The choice of camera, and the zoom, focus and torch of those that have them.

import * as camera from "./camera.js";
import { $ } from "./screen.js";
import texts from "./texts.js";

let wanted = {};

function apply(change) {
  wanted = { ...wanted, ...change };
  if (wanted.focusMode !== "manual") delete wanted.focusDistance;
  // Each in a set of its own, so that one which the lens refuses does not undo the others.
  const advanced = Object.entries(wanted).map(([name, value]) => ({ [name]: value }));
  return camera.track().applyConstraints({ advanced }).catch(() => {});
}

function offer(id, isOffered, properties) {
  $(id).closest("label").hidden = !isOffered;
  if (isOffered) Object.assign($(id), properties);
}

const slider = (range, value) => ({ min: range?.min, max: range?.max, step: range?.step || "any", value });

export async function offerControls() {
  const able = camera.track().getCapabilities?.() ?? {}, now = camera.track().getSettings();
  const [focuses, focusesByHand] = ["continuous", "manual"].map((mode) => able.focusMode?.includes(mode));
  const cameras = (await navigator.mediaDevices.enumerateDevices()).filter((x) => x.kind === "videoinput");
  $("device").replaceChildren(...cameras.map((x, i) => new Option(x.label || `${texts.CAMERA} ${i + 1}`, x.deviceId)));
  offer("device", cameras.length > 1, { value: now.deviceId });
  offer("zoom", able.zoom?.max > able.zoom?.min, slider(able.zoom, now.zoom));
  offer("focus", focusesByHand && able.focusDistance, slider(able.focusDistance, now.focusDistance));
  offer("autofocus", focusesByHand && focuses, { checked: true });
  offer("torch", [able.torch].flat().includes(true), { checked: false });
  $("lens").hidden = !$("lens").querySelector("label:not([hidden])");
  wanted = {};
  if (focuses) await apply({ focusMode: "continuous" });
}

export function onCameraChosen(then) {
  $("device").onchange = () => {
    camera.choose($("device").value);
    then();
  };
}

$("zoom").oninput = () => apply({ zoom: $("zoom").valueAsNumber });
$("torch").onchange = () => apply({ torch: $("torch").checked });
$("autofocus").onchange = () => apply({ focusMode: $("autofocus").checked ? "continuous" : "manual" });
$("focus").oninput = () => {
  $("autofocus").checked = false;
  apply({ focusMode: "manual", focusDistance: $("focus").valueAsNumber });
};
