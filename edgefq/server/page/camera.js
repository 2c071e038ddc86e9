// The camera's stream, and its frames as JPEG.

import { $, pause } from "./screen.js";

const JPEG_QUALITY = 0.9;
const STALL_MS = 5000;
const SIZE = { width: { ideal: 1920 }, height: { ideal: 1080 } };
const CHOICE = "edgefq-camera";

export const video = $("camera");
const grabbed = new OffscreenCanvas(1, 1).getContext("2d", { alpha: false });
let presented = 0, unsent = 0;

// currentTime runs on when a camera stalls, so frames are counted. They may come while this thread
// is encoding, and a count of two then spares the wait for the next call.
video.requestVideoFrameCallback(function count(_, { presentedFrames }) {
  unsent = Math.min(unsent + Math.max(presentedFrames - presented, 1), 2);
  presented = presentedFrames;
  video.requestVideoFrameCallback(count);
});

export class CameraError extends Error {
  constructor(name) {
    super(name);
    this.name = name;
  }
}

export const track = () => video.srcObject?.getVideoTracks()[0];
const isOpen = () => track()?.readyState === "live";

// Resolves with whether it had to be opened.
export async function open() {
  if (isOpen()) return false;
  if (!isSecureContext) throw new CameraError("SecurityError");
  try {
    video.srcObject = await stream();
    // Only the preview is mirrored. A camera that does not say which way it faces is a webcam.
    $("view").classList.toggle("mirrored", track().getSettings().facingMode !== "environment");
    await video.play();
  } catch (error) {
    throw new CameraError(error.name);
  }
  return true;
}

async function stream() {
  const ask = (which) => navigator.mediaDevices.getUserMedia({ video: { ...SIZE, ...which } });
  const chosen = localStorage.getItem(CHOICE), rear = { facingMode: "environment" };
  return chosen ? ask({ deviceId: { exact: chosen } }).catch(() => ask(rear)) : ask(rear);
}

export function choose(deviceId) {
  localStorage.setItem(CHOICE, deviceId);
  track()?.stop(); // a phone opens one at a time
}

export async function grab() {
  // A camera that has stalled leaves its last frame, in which a visitor would stay for good.
  const stallsAt = performance.now() + STALL_MS, isWorking = () => isOpen() && !track().muted;
  while (isWorking() && !unsent && performance.now() < stallsAt) await pause(4);
  if (isWorking() && !unsent && !document.hidden) track().stop(); // so that it is opened anew
  if (!isWorking() || !unsent) throw new CameraError("NotReadableError");
  unsent--;
  const { canvas } = grabbed;
  if (canvas.width !== video.videoWidth || canvas.height !== video.videoHeight)
    Object.assign(canvas, { width: video.videoWidth, height: video.videoHeight });
  grabbed.drawImage(video, 0, 0); // never mirrored: a mirror image would match no one
  return canvas.convertToBlob({ type: "image/jpeg", quality: JPEG_QUALITY });
}
