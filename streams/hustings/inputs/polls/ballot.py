"""Which party an answer in a long table of polls counts for."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping

from hustings.inputs.columns import Layout

NAMES = ("answer", "candidate_name")


class Ballot:
    """Pollsters also test candidates who never ran, under the same party label as the nominee.

    So the label decides only for a party that no answer names.
    """

    def __init__(
        self,
        find: Callable[[str], str | None],
        rows: Iterable[Mapping[str, str | None]],
        layout: Layout,
    ) -> None:
        rows = list(rows)
        found = layout.find({name: None for cells in rows for name in cells})
        names = {cells.get(found[name]) for name in NAMES if name in found for cells in rows}
        self._find = find
        self._named = {find(name) for name in names if name}
        self._labelled: dict[tuple[str, str | None], set[str]] = defaultdict(set)

    def party_of(self, answer: Mapping[str, str], region: str | None) -> str | None:
        names = [answer[name] for name in NAMES if answer.get(name)]
        if named := next(filter(None, map(self._find, names)), None):
            return named
        party = self._find(answer.get("party", ""))
        if not (party and names):
            return party
        if party in self._named:
            return None
        self._labelled[party, region].add(names[0][:60])
        return party

    def doubts(self) -> Iterator[str]:
        mixed = {party: names for (party, _), names in self._labelled.items() if len(names) > 1}
        for party, names in mixed.items():
            yield (
                f"{' and '.join(sorted(names)[:2])} were both counted for {party}: "
                "name its candidate under leaders to leave out the others"
            )
