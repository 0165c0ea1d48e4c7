"""The one page, with its styles and scripts inside it."""

from base64 import b64encode
from hashlib import sha256
from html import escape
from pathlib import Path
from string import Template
from typing import Any

from hustings.web.charts import DARK, THEME
from hustings.web.picture import FOOT, FRAME
from hustings.web.vega import vega_script
from hustings.web.widgets import to_json

STATIC = Path(__file__).parent / "static"
SCRIPTS = "rows.js", "charts.js", "save.js", "widgets.js", "app.js", "live.js"


def page(title: str, plain: str, **contents: Any) -> tuple[str, str]:
    """The HTML, and the content security policy that allows its own code and nothing else.

    `plain` is the HTML for a reader without JavaScript.
    """
    style, vega = _read("style.css"), vega_script()
    script = "".join(map(_read, SCRIPTS))
    policy = (
        f"default-src 'none'; script-src {_digest(vega)} {_digest(script)}; "
        f"style-src {_digest(style)}; img-src data:; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'"
    )
    html = Template(_read("page.html")).substitute(
        title=escape(title),
        plain=plain,
        policy=policy,
        style=style,
        contents=to_json(
            {"theme": THEME, "dark": DARK, "frame": FRAME, "foot": FOOT, **contents}
        ).decode(),
        vega=vega,
        script=script,
    )
    return html, policy


def _read(name: str) -> str:
    return (STATIC / name).read_text("utf-8")


def _digest(code: str) -> str:
    return f"'sha256-{b64encode(sha256(code.encode()).digest()).decode()}'"
