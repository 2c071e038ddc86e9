"""`edgefq doctor`"""

import json
from dataclasses import asdict, astuple

import typer

from . import options
from .diagnosis import diagnose
from .terminal import print_table


def doctor(as_json: options.JsonOption = False, model: options.ModelOption = None) -> None:
    """Say what was found, what will be used, and how to get what is missing."""
    findings, works = diagnose(model)
    if as_json:
        print(json.dumps({"works": works, "findings": [asdict(each) for each in findings]}))
    else:
        print_table(("Part", "Found", "To fix it"), map(astuple, findings))
    raise typer.Exit(0 if works else 1)
