"""The parts of a report. Each escapes the text that it is given."""

from base64 import b64encode
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path
from typing import NamedTuple, NewType

from ..results import Assessment
from ..system.files import encode_image, write_atomically
from .overlay import draw_map, map_key

Html = NewType("Html", str)

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1c2430; background: #fff; max-width: 62rem;
  margin: 1.5rem auto; padding: 0 1rem; overflow-wrap: anywhere; -webkit-text-size-adjust: 100% }
h1 { font-size: 1.7rem; margin: 0 }
h2 { font-size: 1.2rem; margin: 2.2rem 0 .7rem; border-bottom: 1px solid #d9dee5 }
h3 { font-size: 1rem; margin: 1.4rem 0 0 }
p { max-width: 46rem }
.note { color: #566173; font-size: .875rem }
.findings { padding: .6rem 1rem .6rem 1.9rem; border-left: 4px solid #3573d9; background: #eef4fd }
.findings li { margin: .3rem 0 }
.table { overflow-x: auto; margin: .8rem 0; overflow-wrap: normal }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .3rem 1.6rem .3rem .4rem; text-align: left; border-bottom: 1px solid #edf0f4 }
th { vertical-align: bottom }
.chosen { background: #e2f6e7; font-weight: 650 }
img { max-width: 100% }
.plot { width: 34rem }
.bars { display: grid; grid-template-columns: fit-content(55%) auto 1fr; gap: .25rem .8rem;
  align-items: center; max-width: 46rem }
.bars b { text-align: right; white-space: nowrap }
.bars i { height: .8rem; background: #3573d9; border-radius: 2px }
.key { display: flex; align-items: center; gap: .6rem; white-space: nowrap }
.key i { flex: 0 1 12rem; height: .8rem; border-radius: 2px }
.cards { display: grid; grid-template-columns: repeat(auto-fill, minmax(14rem, 1fr)); gap: 1rem }
figure { margin: 0; font-size: .875rem }
figure img { width: 100%; border-radius: 4px }
.files { padding: 0; list-style: none }
.files li { padding: .35rem 0; border-bottom: 1px solid #edf0f4 }
.files b, figure b { margin-right: .5rem }
@media (max-width: 34rem) {
  table { font-size: .85rem }
  th, td { padding-right: .4rem }
  .cards { grid-template-columns: 1fr 1fr; gap: .7rem }
}
"""


class Entry(NamedTuple):
    """A line about one file."""

    verdict: str
    name: str
    detail: str

    @staticmethod
    def of(name: str, result: Assessment) -> "Entry":
        verdict = "No score" if result.score is None else str(result.score)
        return Entry(verdict, name, ". ".join(hint.text for hint in result.feedback))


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


def subheading(text: str) -> Html:
    return _tag("h3", text)


def paragraph(text: str) -> Html:
    return _tag("p", text)


def note(text: str) -> Html:
    return Html(f'<p class="note">{escape(text)}</p>')


def findings(sentences: Iterable[str]) -> Html:
    return Html(f'<ul class="findings">{"".join(_tag("li", each) for each in sentences)}</ul>')


def table(columns: Sequence[str], rows: Iterable[Sequence[str]], chosen: int | None = None) -> Html:
    """`chosen` is the number of a row to mark."""
    lines = ["<tr>" + "".join(_tag("th", name) for name in columns)]
    for number, row in enumerate(rows):
        start = '<tr class="chosen">' if number == chosen else "<tr>"
        lines.append(start + "".join(_tag("td", cell) for cell in row))
    return Html(f'<div class="table"><table>{"".join(lines)}</table></div>')


def bars(counts: dict[str, int]) -> Html:
    most = max([1, *counts.values()])
    rows = (
        f'{_tag("span", name)}<b>{count}</b><i style="width:{count / most:.1%}"></i>'
        for name, count in counts.items()
    )
    return Html(f'<div class="bars">{"".join(rows)}</div>')


def files(entries: Iterable[Entry]) -> Html:
    return Html(f'<ol class="files">{"".join(f"<li>{_entry(x)}</li>" for x in entries)}</ol>')


def plot(png: bytes, description: str) -> Html:
    return Html(f'<img class="plot" alt="{escape(description)}" src="{_source(png, "png")}">')


def captures(named: Iterable[tuple[str, Assessment]]) -> Html:
    """Each capture's worst finger with its map, its score and its advice, under the map's key."""
    colours = ", ".join(f"rgb{colour}" for colour in map_key())
    key = (
        '<p class="key note">Map: unclear (red)'
        f'<i style="background:linear-gradient(90deg, {colours})"></i>clear (green)</p>'
    )
    return Html(f'{key}<div class="cards">{"".join(_card(*each) for each in named)}</div>')


def _card(name: str, result: Assessment) -> str:
    picture = ""
    if result.fingers:
        drawn = draw_map(min(result.fingers, key=lambda finger: finger.score))
        picture = f'<img alt="" src="{_source(encode_image(drawn, ".jpg"), "jpeg")}">'
    return f"<figure>{picture}<figcaption>{_entry(Entry.of(name, result))}</figcaption></figure>"


def _entry(entry: Entry) -> str:
    detail = f'<span class="note">{escape(entry.detail)}</span>'
    return f"{_tag('b', entry.verdict)} {escape(entry.name)}<br>{detail}"


def _source(content: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{b64encode(content).decode()}"


def _tag(name: str, text: str) -> Html:
    return Html(f"<{name}>{escape(text)}</{name}>")
