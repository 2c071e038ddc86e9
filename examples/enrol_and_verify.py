"""python examples/enrol_and_verify.py GALLERY ID ENROLMENT_IMAGE PROBE_IMAGE"""

import sys

import edgefq

location, person, enrolment, probe = sys.argv[1:]

result = edgefq.Assessor().assess(enrolment)
if not result.acceptable:
    sys.exit(f"Take it again: {result.feedback[0].text}")

with edgefq.Gallery(location) as gallery:
    matcher = gallery.matcher
    gallery.add(person, matcher.templates(enrolment))

    template, enrolled = matcher.template(probe), gallery.templates(person)
    fmr = 1e-4 / len(enrolled)  # each template is another chance for a stranger
    verified = any(matcher.compare(template, each, fmr=fmr).is_match for each in enrolled)
    print("Verified" if verified else "Not verified")
    print("Identified as", [hit.id for hit in gallery.search(template) if hit.is_match])
