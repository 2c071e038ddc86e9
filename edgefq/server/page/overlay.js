// Each finger's outline and quality map, over the camera's picture.

import { video } from "./camera.js";
import { $ } from "./screen.js";

const MAP_COLUMNS = 28, MAP_ROWS = 36, CELL = 8;
const LONGEST_SIDE = 960;

const overlay = $("overlay").getContext("2d");
const heat = new OffscreenCanvas(MAP_COLUMNS, MAP_ROWS).getContext("2d");

export function draw(fingers, isGood) {
  const scale = Math.min(LONGEST_SIDE / Math.max(video.videoWidth, video.videoHeight), 1);
  const [width, height] = [video.videoWidth, video.videoHeight].map((side) => Math.round(side * scale));
  if (overlay.canvas.width !== width || overlay.canvas.height !== height) Object.assign(overlay.canvas, { width, height });
  overlay.resetTransform();
  overlay.clearRect(0, 0, width, height);
  overlay.scale(scale, scale);
  for (const finger of fingers) drawFinger(finger, isGood(finger));
}

function drawFinger(finger, isGood) {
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
  overlay.lineWidth = Math.max(video.videoWidth, video.videoHeight) / 260;
  overlay.strokeStyle = isGood ? "#3ddc84" : "#f5b942";
  overlay.stroke(outline);
}
