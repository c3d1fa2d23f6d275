"""bayon's input, cluster, centroid and assignment files."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from explorer.arrays import Floats, Ints, Matrix
from explorer.data.infer.file_format import title_lines
from explorer.data.infer.skipped_lines import skipped_notes
from explorer.data.read.fields import Fields, Vocabulary, map_blocks
from explorer.data.read.term_counts import compact, document_table, stack_rows
from explorer.data.table import SkippedLine, Table, Terms
from explorer.data.write.atomic import atomic_write
from explorer.errors import InputError
from explorer.language import _
from explorer.monitor import checkpoint
from explorer.notes.reading import Reading
from explorer.wording import fill

CENTROID_TERMS = 50
_BREAKS = str.maketrans("\t\r\n", "   ")


class _Block(NamedTuple):
    ids: list[str]
    sizes: Ints
    hashes: Ints
    offset: int  # of the block in the file's bytes
    starts: Ints  # per key, from `offset`
    stops: Ints
    values: Floats
    lines: int
    comments: dict[int, str]  # by line of the block


def read_bayon(text: str, name: str) -> Table:
    """Read lines of `id key value key value …`. A line with an id alone is an empty row."""
    text = text if "\n" in text else text.replace("\r", "\n")
    data, titles = text.encode(), title_lines(text)
    skipped = [
        SkippedLine(number, Reading.ABOVE_DATA(), title.strip())
        for number, title in enumerate(titles, 1)
        if title.strip()
    ]
    body, line = sum(len(title.encode()) + 1 for title in titles), len(titles) + 1
    spaced_ids = bool(re.search(r"(?m)^[^#\s]\S* [^\t\n]+\t\S", text[: 1 << 16]))
    blocks = map_blocks(partial(_read_block, name, spaced_ids), data, body, tabbed=True)
    vocabulary = Vocabulary()
    ids: list[str] = []
    names: list[str] = []
    parts = []
    while blocks:
        checkpoint()
        block = blocks.pop(0)
        codes, firsts = vocabulary.encode(block.hashes)
        starts, stops = (
            (ends[firsts].astype(int) + block.offset).tolist()
            for ends in (block.starts, block.stops)
        )
        names += [_unquoted(data[a:b].decode()) for a, b in zip(starts, stops, strict=True)]
        ids += map(_unquoted, block.ids)
        skipped += [
            SkippedLine(line + at, Reading.REMARK(), note) for at, note in block.comments.items()
        ]
        line += block.lines
        parts.append((block.sizes, codes, block.values))
    del data
    if not names:
        problem = _("{file} has no terms. Write each line as id, key, value, key, value…")
        raise InputError(fill(problem, file=name))
    table = document_table(name, Terms(stack_rows(parts, len(names)), names, idf=False), ids)
    return replace(table, skipped=tuple(skipped), notes=tuple(skipped_notes(skipped)))


def _unquoted(field: str) -> str:
    """Excel puts quotes around a cell that holds a comma or a quote."""
    if field[0] == '"' and re.fullmatch(r'"[^",]*(?:(?:,|"")[^",]*)+"', field):
        return field[1:-1].replace('""', '"')
    return field


def _read_block(name: str, spaced_ids: bool, fields: Fields) -> _Block:
    fields, comments = fields.without_comments(prose=not spaced_ids)
    sizes = np.diff(fields.bounds)
    heads = fields.bounds[:-1][sizes > 0]
    paired = np.ones(len(fields.starts), bool)
    paired[heads] = False
    pairs = np.flatnonzero(paired)
    values = fields.numbers[pairs[1::2]]
    if (
        (fields.starts == fields.stops).any()
        or not (sizes[sizes > 0] & 1).all()
        or np.isnan(values).any()
    ):
        raise _first_fault(name, fields)
    starts, stops = fields.starts[pairs[::2]], fields.stops[pairs[::2]]
    hashes = fields.hashes(pairs[::2])
    ids, counts = fields.texts(heads), sizes[sizes > 0] // 2
    values = compact(values)
    return _Block(ids, counts, hashes, fields.offset, starts, stops, values, len(sizes), comments)


def _first_fault(name: str, fields: Fields) -> InputError:
    for line, (first, end) in enumerate(zip(fields.bounds, fields.bounds[1:], strict=False)):
        for field in range(first, end):
            if fields.starts[field] == fields.stops[field]:
                problem = _(
                    "{file}, line {line}: a field is empty. Remove the extra tab, or fill it in."
                )
            elif field > first and (field - first) % 2 == 0 and np.isnan(fields.numbers[field]):
                problem = _(
                    "{file}, line {line}: the value {field} of {before} is not a number. Write it "
                    "as in 4 or 0.25."
                )
            elif field == end - 1 and (field - first) % 2:
                problem = _(
                    "{file}, line {line}: the key {field} has no value. Add one, or remove the key."
                )
            else:
                continue
            return fields.error(name, line, problem, field)
    raise AssertionError("the block has no fault")


def write_clusters(
    path: Path, ids: Sequence[str], labels: Ints, cosines: Floats, with_cosines: bool
) -> None:
    """Write `number id id …` per cluster, members by falling cosine. Label -1 is left out."""
    order = np.lexsort((-cosines, labels))
    edges = np.searchsorted(labels[order], np.arange(labels.max() + 2))
    names = list(ids)

    def members(cluster: int) -> Iterable[object]:
        yield cluster + 1
        for row in order[edges[cluster] : edges[cluster + 1]].tolist():
            yield names[row]
            if with_cosines:
                yield float(cosines[row])

    _write_lines(path, map(members, range(len(edges) - 1)))


def write_centroids(path: Path, centroids: Matrix, term_names: Sequence[str]) -> None:
    """Write `number key value …` per cluster: the top terms of its sparse centroid."""

    def top_terms(cluster: int) -> Iterable[object]:
        centroid = centroids[[cluster]]
        yield cluster + 1
        for at in np.lexsort((centroid.indices, -np.abs(centroid.data)))[:CENTROID_TERMS]:
            yield term_names[centroid.indices[at]]
            yield float(centroid.data[at])

    _write_lines(path, map(top_terms, range(centroids.shape[0])))


def write_assignments(path: Path, ids: Sequence[str], clusters: Ints, cosines: Floats) -> None:
    """Write `id number cosine number cosine …` per row, from rows x ranks arrays, best first."""

    def choices(name: str, ranked: Ints, scores: Floats) -> Iterable[object]:
        yield name
        for cluster, cosine in zip(ranked.tolist(), scores.tolist(), strict=True):
            if cluster >= 0:
                yield from (cluster + 1, cosine)

    _write_lines(path, map(choices, ids, clusters, cosines))


def _write_lines(path: Path, lines: Iterable[Iterable[object]]) -> None:
    with atomic_write(path) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
        for line in lines:
            checkpoint()
            file.write("\t".join(map(_field, line)) + "\n")


def _field(value: object) -> str:
    # The format has no quoting.
    return f"{value:.6g}" if isinstance(value, float) else str(value).translate(_BREAKS)
