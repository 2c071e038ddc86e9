const MAP_COLUMNS = 28, MAP_ROWS = 36, CELL = 8;
const JPEG_QUALITY = 0.9;
const RETRY_MS = 1000;
const RESULT_MS = 60_000; // then the next person finds the kiosk ready, and sees no one's name

const $ = (id) => document.getElementById(id);
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const camera = $("camera"), overlay = $("overlay").getContext("2d");
const grabbed = new OffscreenCanvas(1, 1).getContext("2d", { alpha: false });
const heat = new OffscreenCanvas(MAP_COLUMNS, MAP_ROWS).getContext("2d");
// A fragment is never sent, so the token stays out of logs.
const token = new URLSearchParams(location.hash.slice(1)).get("token");
let info, capture, resultTimer;

async function api(method, path, body) {
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const response = await fetch(`api/${path}`, { method, headers, body });
  const result = await response.json();
  if (!response.ok) throw Object.assign(new Error(result.error), { status: response.status });
  return result;
}

function show(phase, hint, detail = "") {
  document.body.dataset.phase = phase;
  if ($("hint").textContent !== hint) $("hint").textContent = hint; // or a screen reader repeats it
  $("detail").textContent = detail;
}

function showGauge(score, progress) {
  $("score").textContent = score ?? "–";
  $("progress").style.strokeDashoffset = 1 - progress;
}

function drawFinger(finger) {
  const cells = heat.createImageData(MAP_COLUMNS, MAP_ROWS);
  [...atob(finger.map)].forEach((character, i) => {
    const level = character.charCodeAt(0);
    cells.data.set([510 - 2.6 * level, 2.4 * level, 60, level ? 85 : 0], 4 * i);
  });
  heat.putImageData(cells, 0, 0);
  const outline = new Path2D(`M${finger.polygon.join("L")}Z`);
  const [[a, c, x], [b, d, y]] = finger.crop_to_image;
  overlay.save();
  overlay.clip(outline);
  overlay.transform(a, b, c, d, x, y);
  overlay.drawImage(heat.canvas, 0, 0, MAP_COLUMNS * CELL, MAP_ROWS * CELL);
  overlay.restore();
  overlay.lineJoin = "round";
  overlay.lineWidth = Math.max(camera.videoWidth, camera.videoHeight) / 260;
  overlay.strokeStyle = finger.acceptable ? "#3ddc84" : "#f5b942";
  overlay.stroke(outline);
}

function draw(fingers) {
  const scale = Math.min(960 / Math.max(camera.videoWidth, camera.videoHeight), 1);
  overlay.canvas.width = camera.videoWidth * scale;
  overlay.canvas.height = camera.videoHeight * scale;
  overlay.scale(scale, scale);
  fingers.forEach(drawFinger);
}

let grabbedTime;
async function grab() {
  while (camera.currentTime === grabbedTime && camera.srcObject.active) await pause(4);
  grabbedTime = camera.currentTime;
  const { canvas } = grabbed;
  if (canvas.width !== camera.videoWidth || canvas.height !== camera.videoHeight)
    Object.assign(canvas, { width: camera.videoWidth, height: camera.videoHeight });
  grabbed.drawImage(camera, 0, 0); // never mirrored: a mirror image would match no one
  return canvas.convertToBlob({ type: "image/jpeg", quality: JPEG_QUALITY });
}

async function openCamera() {
  if (!camera.srcObject?.active) {
    if (!isSecureContext) throw new Error("Open this page on localhost, or over HTTPS.");
    const video = { facingMode: "environment", width: { ideal: 1920 }, height: { ideal: 1080 } };
    camera.srcObject = await navigator.mediaDevices.getUserMedia({ video });
    const { facingMode } = camera.srcObject.getVideoTracks()[0].getSettings();
    $("view").classList.toggle("mirrored", facingMode === "user");
  }
  await camera.play();
}

// Resolves with the last state, or with nothing if the camera has gone.
async function follow() {
  ({ capture } = await api("POST", "captures"));
  for (let next = grab(); camera.srcObject.active; ) {
    const frame = await next;
    next = grab(); // encoded while this one is scored
    const state = await api("POST", `captures/${capture}`, frame);
    draw(state.assessment.fingers);
    showGauge(state.assessment.score, state.progress);
    if (state.done || state.timed_out) return state;
    show(state.feedback[0] === "HOLD_STILL" ? "good" : "guiding", state.text);
  }
}

function finish(phase, hint, detail) {
  show(phase, hint, detail);
  $("again").hidden = false;
  clearTimeout(resultTimer);
  resultTimer = setTimeout(start, RESULT_MS);
}

async function start() {
  clearTimeout(resultTimer);
  $("again").hidden = $("gallery").hidden = true;
  $("name").value = "";
  if (capture) api("DELETE", `captures/${capture}`).catch(() => {});
  show("starting", info.texts.STARTING);
  showGauge(null, 0);
  for (;;) {
    try {
      await openCamera();
    } catch (error) {
      return finish("failed", info.texts.NO_CAMERA, error.message);
    }
    try {
      const state = await follow();
      if (state?.done) {
        camera.pause();
        showGauge(Math.min(...state.best.map((finger) => finger.score)), 1);
        $("gallery").hidden = !info.gallery;
        return finish("done", info.texts.CAPTURED);
      }
      if (state && state.feedback[0] !== "NO_FINGER") return finish("failed", info.texts.TIMED_OUT, state.text);
    } catch (error) {
      show("failed", info.texts.NO_SERVER, error.message);
      await pause(RETRY_MS);
    }
  }
}

async function useGallery(action, query, report) {
  const buttons = $("gallery").querySelectorAll("button");
  buttons.forEach((button) => (button.disabled = true));
  try {
    report(await api("POST", `${action}?${new URLSearchParams({ capture, ...query })}`));
  } catch (error) {
    finish("failed", info.texts.CAPTURED, error.message);
  }
  buttons.forEach((button) => (button.disabled = false));
}

$("again").onclick = start;
$("identify").onclick = () =>
  useGallery("identify", {}, ({ matches: [match] }) => {
    $("gallery").hidden = Boolean(match);
    if (match) finish("done", match.id, info.texts.IDENTIFIED);
    else finish("failed", info.texts.UNKNOWN);
  });
$("gallery").onsubmit = (event) => {
  event.preventDefault();
  useGallery("enroll", { id: $("name").value.trim() }, ({ id, also_enrolled_as: others }) => {
    $("gallery").hidden = true;
    const warning = others.length ? `. ${info.texts.ALREADY_ENROLLED} ${others.join(", ")}` : "";
    finish("done", id, info.texts.ENROLLED + warning);
  });
};

while (!info) {
  info = await api("GET", "info").catch(async (error) => {
    show("failed", error.message, error.status === 401 ? "Add #token=… to the address." : "");
    await pause(RETRY_MS);
  });
}
for (const element of document.querySelectorAll("[data-text]")) element.textContent = info.texts[element.dataset.text];
$("name").placeholder = $("name").ariaLabel = info.texts.NAME;
start();
