"""The parts of a report. Each escapes the text that it is given."""

from base64 import b64encode
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path
from typing import NewType

from ..results import Assessment
from ..system.files import encode_image, write_atomically
from .overlay import draw_map

Html = NewType("Html", str)

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2430; max-width: 72rem; margin: 2rem auto;
  padding: 0 1rem }
h2 { margin-top: 2.2rem; border-bottom: 1px solid #d9dee5 }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .25rem 1.4rem .25rem 0; text-align: left; border-bottom: 1px solid #edf0f4 }
img { max-width: 100% }
.plot { width: 34rem }
.bar { display: inline-block; height: .8rem; background: #3573d9; border-radius: 2px }
.cards { display: grid; grid-template-columns: repeat(auto-fill, minmax(16rem, 1fr)); gap: 1rem }
figure { margin: 0; font-size: 13px; overflow-wrap: anywhere }
"""


def write_page(path: Path, title: str, parts: Iterable[Html]) -> None:
    page = (
        '<!doctype html><html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        f"{_tag('title', title)}<style>{_STYLE}</style>{_tag('h1', title)}{''.join(parts)}</html>"
    )
    write_atomically(path, page.encode(errors="backslashreplace"))


def heading(text: str) -> Html:
    return _tag("h2", text)


def paragraph(text: str) -> Html:
    return _tag("p", text)


def table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> Html:
    lines = [[_tag("th", name) for name in columns], *([_tag("td", x) for x in r] for r in rows)]
    return _table(lines)


def bars(counts: dict[str, int]) -> Html:
    most = max([1, *counts.values()])
    bar = '<td><span class="bar" style="width:{:.1f}rem"></span></td>'
    return _table(
        [_tag("td", name), _tag("td", str(count)), bar.format(22 * count / most)]
        for name, count in counts.items()
    )


def plot(png: bytes, description: str) -> Html:
    return Html(f'<img class="plot" alt="{escape(description)}" src="{_source(png, "png")}">')


def captures(named: Iterable[tuple[str, Assessment]]) -> Html:
    """Each capture's worst finger with its map, its score and its advice."""
    return Html(f'<div class="cards">{"".join(_card(*each) for each in named)}</div>')


def _card(name: str, result: Assessment) -> str:
    picture = ""
    if result.fingers:
        drawn = draw_map(min(result.fingers, key=lambda finger: finger.score))
        picture = f'<img alt="" src="{_source(encode_image(drawn, ".jpg"), "jpeg")}">'
    score = _tag("b", "No score" if result.score is None else str(result.score))
    advice = escape(". ".join(hint.text for hint in result.feedback))
    return f"<figure>{picture}<figcaption>{score} {escape(name)}<br>{advice}</figcaption></figure>"


def _table(lines: Iterable[Sequence[str]]) -> Html:
    return Html("<table>" + "".join(f"<tr>{''.join(line)}</tr>" for line in lines) + "</table>")


def _source(content: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{b64encode(content).decode()}"


def _tag(name: str, text: str) -> Html:
    return Html(f"<{name}>{escape(text)}</{name}>")
