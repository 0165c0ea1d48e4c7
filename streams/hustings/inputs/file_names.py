"""Notes and rejects are published with the results, so they name a file without its folders."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from hustings.inputs.batch import Batch
from hustings.inputs.files import files_in


def without_folders(batches: Iterable[Batch], inputs: Iterable[object]) -> Iterator[Batch]:
    paths = {given for given in inputs if isinstance(given, Path)}
    names = _short_names(paths.union(*(files_in(path) for path in paths if path.is_dir())))
    longest_first = sorted(names, key=len, reverse=True)
    pattern = re.compile(rf"(?<!\S)(?:{'|'.join(map(re.escape, longest_first)) or '(?!)'})")

    def short(text: str) -> str:
        return pattern.sub(lambda found: names[found[0]], text)

    for batch in batches:
        rejected = tuple(replace(reject, place=short(reject.place)) for reject in batch.rejected)
        yield replace(batch, notes=tuple(map(short, batch.notes)), rejected=rejected)


def _short_names(paths: set[Path]) -> dict[str, str]:
    """Files of the same name keep as many folders as tell them apart.

    >>> sorted(_short_names(set(map(Path, ["/x/a/1.csv", "/x/b/1.csv", "/x/b/2.csv"]))).values())
    ['2.csv', 'a/1.csv', 'b/1.csv']
    """
    endings = {p: [str(Path(*p.parts[-n:])) for n in range(1, len(p.parts) + 1)] for p in paths}
    uses = Counter(ending for own in endings.values() for ending in own)
    return {own[-1]: min(own, key=uses.__getitem__) for own in endings.values() if own}
