"""The look that every figure shares."""

from __future__ import annotations  # plotly loads a class only when it is named

import textwrap
from html import escape

import plotly.graph_objects as go

INK, MUTED, RULE = "#1c2530", "#5f6b7a", "#dfe4ea"
BLUE, ORANGE, GREEN, RED, PURPLE, SKY = "#1f5fa8", "#d9730d", "#1a7f5a", "#c0392b", "#7a52a8", "#56a5d8"
BAND = "rgba(31, 95, 168, 0.15)"
COLOURS = [BLUE, ORANGE, GREEN, PURPLE, SKY, RED, MUTED]
FONT_PIXELS = 12
DIAGONAL = {"mode": "lines", "line": {"color": MUTED, "width": 1}, "showlegend": False, "hoverinfo": "skip"}
"""The style of a line of equality."""

_AXIS = {"gridcolor": "#eef1f4", "linecolor": RULE, "zeroline": False, "automargin": True, "title": {"standoff": 8}}
_TEMPLATE = {
    "layout": {
        "font": {"family": "system-ui, sans-serif", "size": FONT_PIXELS, "color": INK},
        "colorway": COLOURS,
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "margin": {"l": 50, "r": 16, "t": 30, "b": 40},
        "legend": {"orientation": "h", "y": 1.02, "yanchor": "bottom", "x": 0},
        "hovermode": "closest",
        "xaxis": _AXIS,
        "yaxis": _AXIS,
    }
}


def label(text: object) -> str:
    """Users' text for a figure. Plotly reads tags, and `$` as mathematics, in every string."""
    return escape(str(text), quote=False).replace("$", "&#36;").replace("%{", "%&#123;")


def wrapped(text: str, letters: int, *, max_lines: int | None = None) -> str:
    """As `label`, on lines of at most so many letters."""
    return "<br>".join(map(label, textwrap.wrap(text, letters, max_lines=max_lines, placeholder="…")))


def figure(x_title: str = "", y_title: str = "", *, height: int = 340) -> go.Figure:
    layout = {"template": _TEMPLATE, "height": height}
    return go.Figure(layout=layout | {"xaxis_title": label(x_title), "yaxis_title": label(y_title)})
