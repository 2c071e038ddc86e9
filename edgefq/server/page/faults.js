// What to say when the camera or the server fails, and when to try again.

import { ApiError, setToken } from "./api.js";
import { CameraError } from "./camera.js";
import { $, showControls, showGauge, showText } from "./screen.js";

const RETRY_MS = 2000;
const CAMERA_TEXTS = { NotAllowedError: "CAMERA_REFUSED", NotFoundError: "CAMERA_MISSING", SecurityError: "INSECURE" };
const API_TEXTS = { wrong_token: "WRONG_TOKEN", no_answer: "NO_SERVER", busy: "BUSY" };

function textKey(error) {
  if (error instanceof CameraError) return CAMERA_TEXTS[error.name] ?? "NO_CAMERA";
  if (error instanceof ApiError) return API_TEXTS[error.code] ?? "FAULT";
  console.error(error);
  return "FAULT";
}

// Resolves when it is time to try again.
export function report(error) {
  const key = textKey(error);
  showText("failed", key);
  showGauge(null, 0);
  showControls(key === "WRONG_TOKEN" ? "sign-in" : "retry");
  return new Promise((resolve) => {
    if (key !== "CAMERA_REFUSED") setTimeout(resolve, RETRY_MS); // the browser might ask each time
    $("retry").onclick = window.onhashchange = resolve;
    $("sign-in").onsubmit = (event) => {
      event.preventDefault();
      setToken($("token").value.trim());
      $("token").value = "";
      resolve();
    };
  });
}
