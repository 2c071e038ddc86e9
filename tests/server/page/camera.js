// Stands in for a phone's cameras: they show whatever `showPicture` was last given.

const canvas = document.createElement("canvas");
const LENSES = {
  wide: { facingMode: "environment", able: {} },
  main: {
    facingMode: "environment",
    able: {
      zoom: { min: 1, max: 8, step: 1 },
      focusMode: ["continuous", "manual"],
      focusDistance: { min: 0, max: 1, step: 0.1 },
      torch: true,
    },
  },
  front: { facingMode: "user", able: {} },
};
let picture;

const paint = () => canvas.getContext("2d").drawImage(picture ?? canvas, 0, 0);
setInterval(() => window.isStalled || paint(), 50);

window.showPicture = async (base64) => {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  picture = await createImageBitmap(new Blob([bytes]));
  Object.assign(canvas, { width: picture.width, height: picture.height });
  paint();
  const video = document.querySelector("video");
  for (let i = 0; i < 2; i++) await new Promise((resolve) => video.requestVideoFrameCallback(resolve));
};

navigator.mediaDevices.enumerateDevices = async () =>
  Object.keys(LENSES).map((name) => ({ kind: "videoinput", deviceId: name, label: name }));

navigator.mediaDevices.getUserMedia = async ({ video }) => {
  if (window.cameraError) throw new DOMException("", window.cameraError);
  const stream = canvas.captureStream(), deviceId = video.deviceId?.exact ?? "wide";
  window.track = Object.assign(stream.getVideoTracks()[0], {
    getSettings: () => ({ deviceId, facingMode: LENSES[deviceId].facingMode }),
    getCapabilities: () => LENSES[deviceId].able,
    applyConstraints: async ({ advanced }) => (window.constraints = Object.assign({}, ...advanced)),
  });
  return stream;
};
