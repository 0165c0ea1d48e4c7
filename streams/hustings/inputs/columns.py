"""Which column of a table, or key of an object, holds which field."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import chain, count, repeat, takewhile
from typing import Any

import polars as pl

from hustings.campaign.inputs import Columns
from hustings.errors import InputError
from hustings.inputs.reject_log import RejectLog

HEADER_WITHIN_ROWS = 30
MAX_COLUMNS = 2000
MAX_LISTED = 200
TIMES = {"created_at", "repost_of_created_at", "time", "date", "start", "end", "published"}
NAME_OF_COLUMN = r"(?:(?!://)[^\s@]){1,80}(?: (?:/|[^\s@/]{1,30})){0,3}"


@lru_cache(4096)
def key(name: str) -> str:
    """The form in which names are compared.

    >>> key(" Sample Size") == key("sample_size") == key("sampleSize")
    True
    """
    return re.sub(r"[\s_.-]", "", unicodedata.normalize("NFKC", name).casefold())


def mostly(pattern: str, share: float = 0.9) -> Callable[[pl.Series], bool]:
    return lambda values: bool(values.str.contains(pattern).sum() > share * values.count())


def alike(one: pl.Series, other: pl.Series) -> bool:
    """Whether the two put the same rows together, as a person's id and their name do."""
    both = pl.DataFrame({"one": one, "other": other}).drop_nulls()
    return both["one"].n_unique() == both["other"].n_unique() == len(both.unique())


@dataclass(frozen=True)
class Clue:
    """How a field is told by its values, where its usual names give no column or several."""

    fits: Callable[[pl.Series], bool] = lambda values: True
    names: str = "(?!)"
    """A pattern for the keys of other columns that are used, if their values fit."""
    agree: Callable[[pl.Series, pl.Series], bool] = alike
    """Whether it makes no difference which of two columns is used."""
    ranked: bool = False
    """Does the order of the usual names decide between columns that differ?"""


@dataclass(frozen=True, eq=False)
class Layout:
    """A family of tables. In JSON and Parquet, `a.b` is the column `b` inside `a`."""

    name: str
    columns: Mapping[str, str]
    """Each field's other names, separated by spaces. The first that is present is used.
    `a+b` joins two columns, and `a|b` takes each row's first value. `adapt` prefers a field such
    as `time for X` to `time` in the rows that it names."""
    marks: str = ""
    """The columns by which it is recognised, with `|` between alternatives."""
    adapt: Callable[[pl.DataFrame, RejectLog, bool], pl.DataFrame] | None = None
    """Makes its fields canonical. The flag forbids it to compare one row with another."""
    zone: str | None = None
    clues: Mapping[str, Clue] = field(default_factory=dict)
    chosen: Mapping[str, str] = field(default_factory=dict)
    """The columns that the clues pointed to in one file."""
    rest: str = "Unused"
    """What the columns that feed no field are."""

    table: str = ""
    """Its table under `[inputs]` in the campaign file, which gives the rest."""
    stated: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    keep: Mapping[str, frozenset[str]] = field(default_factory=dict)
    ignore: frozenset[str] = frozenset()
    records: str | None = None

    def stating(self, settings: Columns, table: str = "") -> "Layout":
        def each(value: Any) -> tuple[str, ...]:
            return tuple(map(str, value if isinstance(value, tuple) else [value]))

        given: dict[str, Any] = {name: value for name, value in settings.items() if value}
        return replace(
            self,
            columns={
                n: at for n, at in self.columns.items() if _main(n) == n or _main(n) not in given
            },
            table=table or self.table or self.name,
            stated={name: each(at) for name, at in given.items() if name in self.columns},
            keep={at: frozenset(map(key, each(v))) for at, v in given.get("keep", {}).items()},
            ignore=frozenset(map(key, each(given.get("ignore", ())))),
            records=".".join(each(given.get("records", ()))) or None,
        )

    def without(self, field: str) -> "Layout":
        return replace(
            self, columns={name: at for name, at in self.columns.items() if name != field}
        )

    @cached_property
    def _options(self) -> dict[str, list[tuple[str, Sequence[str]]]]:
        """For each field, the sets of columns that can feed it, and how each set is combined."""
        options: dict[str, list[tuple[str, Sequence[str]]]] = {}
        for name, others in self.columns.items():
            usual = others.split() if name in re.split("[ |]", others) else [name, *others.split()]
            found = [("|" if "|" in each else "+", re.split("[|+]", each)) for each in usual]
            first = [self.stated.get(name), name in self.chosen and [self.chosen[name]]]
            options[name] = [*(("+", names) for names in first if names), *found]
        return options

    @cached_property
    def paths(self) -> list[str]:
        names = [name for options in self._options.values() for _, each in options for name in each]
        return [*names, *self.keep, *self.marks.replace("|", " ").split()]

    @property
    def keys(self) -> set[str]:
        return set(map(key, self.paths))

    def fits(self, header: Iterable[str]) -> bool:
        present = set(map(key, header))
        return all(present.intersection(map(key, mark.split("|"))) for mark in self.marks.split())

    def find(self, header: Iterable[str]) -> dict[str, str]:
        """The column of each field that has one. A stated column serves no other field.

        A field's further columns are under `field+1` or `field|1`, and those of `keep` under `=`.
        """
        present = _by_key(header)
        found = {f"={name}": present[key(name)] for name in self.keep if key(name) in present}
        for name in self.columns:
            for how, names in self._present(name, present):
                found |= {f"{name}{how}{n}" if n else name: at for n, at in enumerate(names)}
                break
        return found

    def candidates(self, field: str, header: Iterable[str]) -> list[str]:
        options = self._present(field, _by_key(header))
        single = (names[:1] if len(names) == 1 else names * (how == "|") for how, names in options)
        return list(dict.fromkeys(name for names in single for name in names))

    def _present(self, field: str, present: Mapping[str, str]) -> Iterator[tuple[str, list[str]]]:
        taken = self.ignore.union(key(name) for names in self.stated.values() for name in names)
        taken = taken.difference(map(key, self.stated.get(field, ())))
        for how, names in self._options[field]:
            there = [present[k] for k in map(key, names) if k in present and k not in taken]
            if there and (how == "|" or len(there) == len(names)):
                yield how, there

    def is_stated(self, field: str, found: Mapping[str, str]) -> bool:
        return field in self.stated and key(found.get(field, "")) == key(self.stated[field][0])

    def describe(self, found: Mapping[str, str]) -> str:
        feeds: dict[str, list[str]] = {}
        for name in filter(found.__contains__, self.columns):
            how, names = columns_of(name, found)
            at = (" + " if how == "+" else " or ").join(found[each] for each in names)
            feeds.setdefault(_main(name), []).insert(0, at + name.removeprefix(_main(name)))
        told = [n if at == [n] else f"{n} = {' or else '.join(at)}" for n, at in feeds.items()]
        return ", ".join([*told, *(f"keep = {at}" for name, at in found.items() if name[0] == "=")])

    def require(self, header: Iterable[str], fields: str, file: str) -> None:
        found = self.find(header := [name for name in header if not name.startswith("#")])
        if absent := [name for name in fields.split() if name not in found]:
            names = ", ".join(names[0] for _, names in self._options[absent[0]][:5])
            unknown = f"an unknown kind of file for {self.table or self.name}: " * (len(absent) > 1)
            settings = " and ".join(f'{name} = "..."' for name in absent)
            advice = f". Under [inputs.{self.table}], set {settings}" if self.table else ""
            raise InputError(
                f"{file}: {unknown}no {absent[0]} column (looked for {names}). "
                f"It has {listed(header) or 'no columns'}{advice}"
            )


def _main(field: str) -> str:
    return field.partition(" for ")[0]


def _by_key(header: Iterable[str]) -> dict[str, str]:
    """Of `user.id` and `user_id`, the plain one is used, in whatever order they stand."""
    return {key(n): n for n in sorted(header, key=lambda name: ("." not in name, name))}


def columns_of(field: str, found: Collection[str]) -> tuple[str, list[str]]:
    """How a field's columns are combined, and their entries in what `Layout.find` returned."""
    how = "|" if f"{field}|1" in found else "+"
    more = takewhile(found.__contains__, (f"{field}{how}{n}" for n in count(1)))
    return how, [field, *more]


def joined(field: str, cells: Sequence[str | None]) -> str | None:
    """
    >>> joined("time", ["2024", "10", "3", "9", "5"]), joined("name", ["Ada", None, "Vale"])
    ('2024-10-03 09:05', 'Ada Vale')
    """
    if field in TIMES and len(cells) > 2:
        marks = chain(["", "-", "-", " ", ":", ":"], repeat(" "))
        text = "".join(
            mark + (cell or "?").zfill(2) for cell, mark in zip(cells, marks, strict=False)
        )
        return text if any(cells) else None
    return ("\n" if field in ("text", "account") else " ").join(filter(None, cells)) or None


def listed(names: Iterable[str]) -> str:
    """A file without a header has somebody's words in its place, and those are not shown."""
    safe = [name if re.fullmatch(NAME_OF_COLUMN, name) else "(a long name)" for name in names]
    return ", ".join(safe[:MAX_LISTED]) + ", ..." * (len(safe) > MAX_LISTED)


def header_among(rows: Sequence[Sequence[str]], known: set[str]) -> int:
    """Titles and export details may stand above the header: it has the most known names."""
    scores = [len(known.intersection(map(key, row))) for row in rows]
    if max(scores):
        return scores.index(max(scores))
    widths = [sum(bool(cell.strip()) for cell in row) for row in rows]
    return next(i for i, width in enumerate(widths) if width >= 0.7 * max(widths))


def column_names(header: Sequence[str], known: set[str], file: str) -> list[str]:
    """Distinct names. A column that matters must not be there twice."""
    if len(header) > MAX_COLUMNS:
        raise InputError(f"{file}: more than the limit of {MAX_COLUMNS} columns")
    names: dict[str, None] = {}
    seen = set()
    for number, name in enumerate(map(str.strip, header), 1):
        # twarc-csv has both author_id and author.id.
        if (spelling := (key(name), "." in name)) in seen and key(name) in known:
            raise InputError(f'{file}: two columns are named "{name}"')
        seen.add(spelling)
        usable = key(name) and name not in names and not name.startswith("#")
        names[name if usable else f"#{number}"] = None
    return list(names)
