import re
from dataclasses import replace

import edgefq
from edgefq.reports.audit import Audit


def test_every_failure_is_named_worst_first_and_no_good_file(
    assessor, contact, fingerless, tmp_path
):
    audit, good = Audit(["raw.CR2"]), assessor.assess(contact)
    audit.add("good.png", good)
    for score in range(29, -1, -1):
        audit.add(f"poor_{score}.png", replace(good, score=score, acceptable=False))
    audit.add("<wall>.png", assessor.assess(fingerless["wall"], color="rgb"))
    for number in range(100, 160):
        audit.add(f"broken_{number}.png", edgefq.ImageError("cut short"))
    audit.write(tmp_path / "audit.html", "model", 30)

    report = (tmp_path / "audit.html").read_text()
    assert re.findall(r"<li><b>[^<]*</b> (\S+)\.png", report) == [
        *(f"broken_{number}" for number in range(100, 160)),
        "&lt;wall&gt;",
        *(f"poor_{score}" for score in range(30)),
    ]
    assert "good.png" not in report and "1 of 92 captures are acceptable" in report
    assert "<b>Skipped</b> raw.CR2" in report
    assert report.count("data:image/jpeg") == 24 and "unclear (red)" in report
