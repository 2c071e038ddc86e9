"""Enrols one image, then verifies and identifies another.

python examples/enrol_and_verify.py GALLERY ID ENROLMENT_IMAGE PROBE_IMAGE
"""

import sys

import edgefq

if len(sys.argv) != 5:
    sys.exit(__doc__)
location, person, enrolment, probe = sys.argv[1:]
assessor = edgefq.Assessor()

with edgefq.Gallery(location) as gallery:
    try:
        gallery.enroll(person, assessor.assess(enrolment).fingers)
    except (edgefq.PoorFingerError, edgefq.DuplicateFingerError) as refusal:
        sys.exit(f"Not enrolled: {refusal}")

    if not (fingers := assessor.assess(probe).fingers):
        sys.exit(f"No finger was found in {probe}")
    print("Verified" if gallery.verify(person, fingers).is_match else "Not verified")
    print("Identified as", [hit.id for hit in gallery.search(fingers) if hit.is_match])
