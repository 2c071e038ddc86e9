"""Lists the captures to take again: python examples/batch_audit.py FOLDER"""

import sys
from pathlib import Path

import edgefq

if len(sys.argv) != 2:
    sys.exit(__doc__)
paths = sorted(path for path in Path(sys.argv[1]).iterdir() if path.is_file())
results = edgefq.Assessor().assess_many(paths, return_errors=True)
acceptable = 0
for path, result in zip(paths, results, strict=True):
    if isinstance(result, edgefq.Error):
        print(result)
    elif result.acceptable:
        acceptable += 1
    else:
        print(f"{path.name}: {result.feedback[0].text}")
print(f"{acceptable} of {len(paths)} are acceptable")
