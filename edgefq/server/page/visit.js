// One visitor's turn: sends frames until the server says that it is over, and shows each stage.

import { call } from "./api.js";
import { grab } from "./camera.js";
import { offerGallery } from "./gallery.js";
import { draw } from "./overlay.js";
import { show, showControls, showGauge, showText } from "./screen.js";
import texts from "./texts.js";

export async function visit(info, query, signal) {
  const { capture } = await call("POST", "captures", { query, signal });
  const isEnrolling = "purpose" in query, captured = new AbortController();
  const end = () => call("DELETE", `captures/${capture}`, { keepalive: true }).catch(() => {});
  addEventListener("pagehide", end);
  try {
    for (let next = grab(), stage; stage !== "over"; ) {
      const body = await next;
      (next = grab()).catch(() => {}); // encoded while this one is scored; it throws when awaited
      const state = await call("POST", `captures/${capture}`, { body, signal });
      const isNew = state.stage !== stage;
      if (isNew && stage === "captured") captured.abort();
      ({ stage } = state);

      const isGuiding = stage === "waiting" || stage === "capturing";
      draw(isGuiding ? state.assessment.fingers : [], (x) => (isEnrolling ? x.enrollable : x.acceptable));
      if (isGuiding) guide(state, isEnrolling ? "again" : info.gallery && "ten");
      else if (stage === "captured") {
        showGauge(Math.min(...state.best.map((finger) => finger.score)), state.expires_in / info.linger);
        if (isNew) showCaptured(info, capture, state, isEnrolling, captured.signal);
      } else if (isNew) showPause(state);
    }
  } finally {
    captured.abort();
    draw([]);
    removeEventListener("pagehide", end);
    end();
  }
}

function stepAndPrompt({ step, steps, prompt, text }) {
  const count = steps > 1 && texts.STEP.replace("{step}", step).replace("{steps}", steps);
  return [count, prompt !== text && prompt].filter(Boolean).join(" · ");
}

function guide(state, control) {
  show(state.feedback[0] === "HOLD_STILL" ? "good" : "guiding", state.text, "", stepAndPrompt(state));
  showGauge(state.assessment.score, state.progress);
  showControls(control);
}

function showCaptured(info, capture, state, isEnrolling, signal) {
  const choice = isEnrolling ? texts.TYPE_NAME : texts.CHOOSE;
  show("done", texts.CAPTURED, info.gallery ? choice : texts.CAPTURED_NEXT);
  if (info.gallery) offerGallery(capture, state.best.every((finger) => finger.enrollable), signal);
  else showControls("again");
}

function showPause(state) {
  showGauge(null, 0);
  showControls("again");
  if (state.vetoed) show("failed", state.text, texts.TRY_AGAIN_NEXT);
  else if (state.timed_out) show("failed", texts.TIMED_OUT, `${state.text}. ${texts.TRY_AGAIN_NEXT}`);
  else if (state.stage === "step_done") showText("done", "STEP_DONE");
  else if (state.stage === "step_repeated") showText("guiding", "STEP_REPEATED", stepAndPrompt(state));
  else if (state.stage === "leaving") showText("starting", "LEAVING");
  else show("guiding", state.prompt);
}
