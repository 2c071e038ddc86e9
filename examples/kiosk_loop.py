"""Guides one person after another: python examples/kiosk_loop.py [VIDEO]"""

import sys
import time

import cv2

import edgefq

camera = cv2.VideoCapture(sys.argv[1] if sys.argv[1:] else 0)
if not camera.isOpened():
    sys.exit("The camera or video cannot be opened")
capture, matcher = edgefq.Capture(edgefq.Assessor()), edgefq.Matcher()
shown, hand_has_left = None, True

while (frame := camera.read()[1]) is not None:
    seconds = camera.get(cv2.CAP_PROP_POS_MSEC) / 1000 if sys.argv[1:] else time.monotonic()
    state = capture.update(frame, color="bgr", timestamp=seconds)
    hand_has_left |= not state.assessment.fingers
    if hand_has_left and state.done:
        template = matcher.template(state.best[0])  # now enrol it, or search for it
        print(f"Captured with a score of {state.best[0].score}")
        hand_has_left = False
    elif hand_has_left and state.text != shown:
        print(shown := state.text)
    if state.ended:
        capture.reset()
