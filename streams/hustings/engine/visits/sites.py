"""From hosts to sites, and from visits to rows that hold only hashes."""

from collections.abc import Callable
from functools import lru_cache

import polars as pl
from tldextract import TLDExtract

from hustings.campaign.visits import VisitSettings
from hustings.hashing import feature
from hustings_models.arrays import Ints
from hustings_models.election import FEWEST_PEOPLE

APP = "android-app://"
APPS = {
    "com.facebook.katana": "facebook.com",
    "com.facebook.lite": "facebook.com",
    "com.facebook.orca": "facebook.com",
    "com.google.android.youtube": "youtube.com",
    "com.instagram.android": "instagram.com",
    "com.instagram.barcelona": "threads.net",
    "com.linkedin.android": "linkedin.com",
    "com.pinterest": "pinterest.com",
    "com.reddit.frontpage": "reddit.com",
    "com.sina.weibo": "weibo.com",
    "com.snapchat.android": "snapchat.com",
    "com.tumblr": "tumblr.com",
    "com.twitter.android": "twitter.com",
    "com.vkontakte.android": "vk.com",
    "com.whatsapp": "whatsapp.com",
    "com.zhiliaoapp.musically": "tiktok.com",
    "m.facebook.com": "facebook.com",
    "org.joinmastodon.android": "mastodon.social",
    "org.telegram.messenger": "telegram.org",
    "xyz.blueskyweb.app": "bsky.app",
}
HOSTS_CACHED = 1 << 18
ROWS = pl.Schema({"site": pl.Int32(), "social": pl.Boolean(), "name": pl.String()})

_split = TLDExtract(cache_dir=None, suffix_list_urls=(), include_psl_private_domains=True)


def site(host: str, subdomains: frozenset[str] = frozenset()) -> str:
    """The registrable domain, or the whole host where the campaign keeps its subdomains.

    >>> site("news.wrenwire.co.uk"), site("192.0.2.7")
    ('wrenwire.co.uk', '192.0.2.7')
    """
    parts = _split(host)
    if parts.suffix:
        domain = parts.top_domain_under_public_suffix or host
    elif parts.subdomain:  # the Public Suffix List's rule for an ending that it does not list
        domain = ".".join(host.split(".")[-2:])
    else:
        return host
    return host.removeprefix("www.") if domain in subdomains else domain


def is_social(referrer: str, social: frozenset[str]) -> bool:
    if referrer.startswith(APP):
        package = referrer.removeprefix(APP).strip("/")
        return package in social or APPS.get(package) in social
    labels = referrer.split(".")
    return any(".".join(labels[start:]) in social for start in range(len(labels)))


class Sites:
    """A campaign's rules for sites and referrals, with the answers for recent hosts."""

    def __init__(self, settings: VisitSettings) -> None:
        subdomains, social = _as_typed(settings.subdomains), _as_typed(settings.social)
        self._site = lru_cache(HOSTS_CACHED)(lambda host: site(host, subdomains))
        self._social = lru_cache(HOSTS_CACHED)(lambda referrer: is_social(referrer, social))

    def rows(self, visits: pl.DataFrame, unnamed: Ints) -> pl.DataFrame:
        """`site`, `social` and, once for a site that enough people share, its `name`.

        `unnamed` are the sites that are already known to be shared so widely.
        """
        if visits.is_empty():
            return ROWS.to_frame()
        hosts = _each(visits["host"], self._site, pl.String()).rename({"answer": "name"})
        hosts = hosts.with_columns(site=feature(pl.col("name")))
        referrers = _each(visits["referrer"], self._social, pl.Boolean())
        social = referrers.filter("answer")["referrer"].implode()
        rows = visits.select(
            "pseudonym",
            site=pl.col("host").replace_strict(hosts["host"], hosts["site"], return_dtype=pl.Int32),
            social=pl.col("referrer").is_in(social).fill_null(False),
        )
        spelt = (
            rows.with_row_index()
            .group_by("site")
            .agg(pl.col("index").first(), users=pl.col("pseudonym").n_unique())
            .filter(
                (pl.col("users") >= FEWEST_PEOPLE)
                | pl.col("site").is_in(pl.Series(unnamed).implode())
            )
            .join(hosts.unique(["site", "name"]).unique("site", keep="none"), on="site")
            .sort("index")
        )
        names = pl.Series("name", dtype=pl.String).extend_constant(None, rows.height)
        return rows.select("site", "social", names.scatter(spelt["index"], spelt["name"]))


def _as_typed(sites: tuple[str, ...]) -> frozenset[str]:
    """`https://www.Example.org/` in the campaign file means `example.org`."""
    bare = (text.strip().lower().split("://")[-1].strip("/.") for text in sites)
    return frozenset(text.removeprefix("www.") for text in bare)


def _each(column: pl.Series, answer: Callable[[str], object], kind: pl.DataType) -> pl.DataFrame:
    distinct = column.drop_nulls().unique()
    return pl.DataFrame([distinct, pl.Series("answer", map(answer, distinct.to_list()), kind)])
