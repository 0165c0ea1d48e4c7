"""From an address to its host. The path and the query go no further than this module."""

import ipaddress
import re
from functools import lru_cache

import polars as pl

from hustings.inputs.cells import each_distinct

NOT_WEB = "!"
"""Stands for an address such as `about:blank`. No host is spelt like it."""
APP = "android-app://"
LONGEST_HOST = 253
ORIGIN = r"^[^/?#\\]*(?://[^/?#\\]*)?"
AUTHORITY = re.compile(r"(?:.*@)?(?P<host>\[[^\]]+\]|[^:@\[\]]+?)\.?(?::\d*)?")
SCHEME = re.compile(r"([a-z][a-z0-9+.-]*):(?!\d+$)(//)?")
LABELS = re.compile(r"[a-z0-9_-]+(?:\.[a-z0-9_-]+)*")


def hosts(addresses: pl.Series, apps: bool = False) -> pl.Series:
    """Null where no host can be read. A referrer may be an app, and is otherwise a host or null."""
    origins = addresses.str.extract(ORIGIN, 0).str.head(2 * LONGEST_HOST)
    return each_distinct(origins, _referrer if apps else _host)


@lru_cache(1 << 17)
def _host(origin: str) -> str | None:
    """
    >>> _host("HTTPS://WWW.Example.ORG.:443"), _host("example.org:8080"), _host("http://[half")
    ('www.example.org', 'example.org', None)
    """
    origin = origin.lower()
    if scheme := SCHEME.match(origin):
        if scheme[1] not in ("http", "https"):
            return NOT_WEB
        origin = origin[scheme.end() :]
    elif origin.startswith("//"):
        origin = origin[2:]
    elif "@" in (origin := origin.partition("/")[0]) or not re.search(r"\.[^.]|^\[", origin):
        return None  # a bare word, such as "direct" or "NA", or an e-mail address
    if not (found := AUTHORITY.fullmatch(origin)):
        return None
    host = found["host"]
    try:
        if host.startswith("["):
            return f"[{ipaddress.IPv6Address(host[1:-1].partition('%')[0])}]"
        host = host if host.isascii() else host.encode("idna").decode()
    except ValueError:
        return None
    return host if len(host) <= LONGEST_HOST and LABELS.fullmatch(host) else None


def _referrer(origin: str) -> str | None:
    if origin.lower().startswith(APP):
        return origin.lower() if LABELS.fullmatch(origin.lower()[len(APP) :]) else None
    return None if (host := _host(origin)) == NOT_WEB else host


def address(host: pl.Expr) -> pl.Expr:
    """What reads back as this host: itself, unless it would be taken for a bare word."""
    return pl.when(host.str.contains(r"[.:]")).then(host).otherwise("http://" + host)
