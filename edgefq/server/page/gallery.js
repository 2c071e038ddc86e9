// Identifying, verifying and enrolling a finished capture. Nothing here outlasts its visit.

import { call } from "./api.js";
import { $, show, showControls } from "./screen.js";
import texts from "./texts.js";

const REASONS = {
  duplicate_finger: texts.ALREADY_ENROLLED,
  id_taken: texts.ID_TAKEN,
  bad_argument: texts.BAD_ID,
  poor_finger: texts.POOR_FINGER,
  no_capture: texts.TRY_AGAIN_NEXT,
  busy: texts.BUSY_NEXT,
};

// `signal` is aborted as the capture ends: an answer that comes later is for someone who has gone.
export function offerGallery(capture, isEnrollable, signal) {
  async function use(action, query, failure, report) {
    $("choices").disabled = true;
    show("starting", texts.WORKING);
    try {
      report(await call("POST", action, { query: { capture, ...query }, signal }));
    } catch (error) {
      if (signal.aborted) return;
      if (error.code === "no_answer") show("failed", texts.NO_SERVER, texts.UNANSWERED); // it may have been done
      else show("failed", failure, REASONS[error.code] ?? texts.FAULT_NEXT);
      if (error.code === "poor_finger") offerEnrolment(false);
    }
    $("choices").disabled = false;
  }

  let isKeeping = false;
  async function keep() {
    if (isKeeping) return;
    isKeeping = true;
    await call("POST", `captures/${capture}/keep`, { signal }).catch(() => {}); // the next frame will tell
    isKeeping = false;
  }

  const typed = () => ({ id: $("name").value.trim() });
  const on = (id, event, handler) => $(id).addEventListener(event, handler, { signal });
  on("gallery", "input", keep);
  on("gallery", "focusin", keep);
  on("identify", "click", () =>
    use("identify", {}, texts.NOT_CHECKED, ({ matches: [match] }) =>
      match ? succeed(texts.IDENTIFIED, match.id) : show("failed", texts.UNKNOWN, texts.UNKNOWN_NEXT),
    ),
  );
  on("verify", "click", () => {
    if (!$("gallery").reportValidity()) return;
    use("verify", typed(), texts.NOT_CHECKED, ({ id, is_match }) =>
      is_match ? succeed(texts.VERIFIED, id) : show("failed", texts.NOT_VERIFIED, texts.NOT_VERIFIED_NEXT),
    );
  });
  on("gallery", "submit", () => use("enroll", typed(), texts.NOT_ENROLLED, ({ id }) => succeed(texts.ENROLLED, id)));
  signal.addEventListener("abort", () => {
    // A new field, since Undo would bring the last visitor's name back to this one.
    $("name").value = "";
    $("name").replaceWith($("name").cloneNode());
  });

  $("choices").disabled = false;
  offerEnrolment(isEnrollable);
  showControls("gallery", "again");
}

function offerEnrolment(isEnrollable) {
  $("enrol").hidden = !isEnrollable;
  $("retake").hidden = isEnrollable;
}

function succeed(outcome, id) {
  show("done", `${outcome}: ${id}`, texts.DONE_NEXT);
  showControls("again");
}

$("gallery").onsubmit = (event) => event.preventDefault();
