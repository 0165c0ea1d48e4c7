"""An alert in words, for the channels that people read."""

from string import punctuation

from hustings.engine.shifts import Alert

# Chat services make mentions, links and markup even of plain text, each by its own rules. None of
# them acts on these look-alikes.
_INERT = {ord(mark): ord(mark) + 0xFEE0 for mark in punctuation if mark not in "#_-'"}
_INERT[ord(".")] = ord("\N{ONE DOT LEADER}")


def title(alert: Alert) -> str:
    return f"{alert['campaign']}: {alert['kind']} alert from {alert['source']}"


def body(alert: Alert) -> str:
    lines = [alert["text"]]
    for trend, label in ("up", "Rising"), ("down", "Falling"):
        names = [_inert(e["name"]) for e in alert.get("evidence", ()) if e["trend"] == trend]
        lines += [f"{label}: {', '.join(names)}."] if names else []
    return " ".join(lines)


def _inert(name: str) -> str:
    """A term from a post, as text that no service acts on.

    >>> _inert("<!channel>\\n@here")
    '＜！channel＞＠here'
    """
    return "".join(filter(str.isprintable, name)).translate(_INERT)
