"""Generated tables in random dialects, and a fuzz run."""

import contextlib
import csv
import io
import random
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from explorer.analysis.pipeline import analyse
from explorer.analysis.settings import Settings
from explorer.data.features.build import build_features
from explorer.data.options import FeatureSettings, ReadOptions
from explorer.data.read import delimited as split
from explorer.data.read.files import read_pasted, read_table
from explorer.data.read.records import records
from explorer.data.write.tables import with_results, write_csv
from explorer.errors import InputError
from explorer.outputs.exports import EXPORTS

FILES = sorted((Path(__file__).parent.parent / "files").glob("*.csv"))
NAMES = ["山田 太郎", "鈴木, 花子", 'the "best"', "two\nlines", "a;b", "=1+1", "東京都", "Ann"]

dialects = st.fixed_dictionaries(
    {
        "separator": st.sampled_from(",;\t|"),
        "decimal": st.sampled_from(".,"),
        "thousands": st.booleans(),
        "line_end": st.sampled_from(["\n", "\r\n", "\r"]),
        "quoting": st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        "encoding": st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp932"]),
        "missing": st.sampled_from(["", "NA", "#N/A", "-"]),
        "extras": st.sets(st.sampled_from(["title", "gap", "total", "note", "trailing"])),
    }
)


def blobs(seed, count, width):
    rng = np.random.default_rng(seed)
    centres = rng.uniform(-3000, 3000, (3, width))
    values = np.round(centres[np.arange(count) % 3] + rng.normal(0, 60, (count, width)), 2)
    values[rng.integers(count), 0] = np.nan
    return values


def saved(values, dialect):
    def spell(value):
        text = f"{value:,.2f}" if dialect["thousands"] else f"{value:.2f}"
        text = text.translate(str.maketrans(".,", ",.")) if dialect["decimal"] == "," else text
        return dialect["missing"] if np.isnan(value) else text

    extras = dialect["extras"]
    rows = [["氏名", *(f"測定値{index}" for index in range(values.shape[1]))]]
    rows += [[f"{NAMES[i % len(NAMES)]}さん{i}", *map(spell, row)] for i, row in enumerate(values)]
    rows += [["合計", *map(spell, np.nansum(values, axis=0))]] * ("total" in extras)
    rows[4:4] = [[""] * len(rows[0])] * ("gap" in extras)
    rows = [["調査の結果"], []] * ("title" in extras) + rows + [["注：速報"]] * ("note" in extras)
    text = io.StringIO(newline="")
    writer = csv.writer(text, delimiter=dialect["separator"], quoting=dialect["quoting"])
    writer.writerows(row + [""] * ("trailing" in extras) for row in rows)
    return text.getvalue().replace("\r\n", dialect["line_end"]).encode(dialect["encoding"])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("generated")


@settings(max_examples=60)
@given(st.integers(0, 9999), st.integers(6, 40), st.integers(1, 5), dialects)
def test_any_dialect_gives_the_same_features(folder, seed, count, width, dialect):
    values = blobs(seed, count, width)
    (folder / "table.csv").write_bytes(saved(values, dialect))
    table = read_table(folder / "table.csv")
    features = build_features(table, FeatureSettings(scale="none", missing="skip"))
    complete = np.flatnonzero(~np.isnan(values).any(axis=1))
    assert table.row_count == count
    assert features.rows.tolist() == complete.tolist()
    np.testing.assert_array_equal(features.matrix, values[complete])


@settings(max_examples=3)
@given(st.integers(0, 9999), dialects)
def test_any_dialect_gives_the_same_clusters_and_true_summaries(folder, seed, dialect):
    values = blobs(seed, 45, 2)
    (folder / "table.csv").write_bytes(saved(values, dialect))
    result = analyse(read_table(folder / "table.csv"), Settings())
    clean = read_pasted("測定値0,測定値1\n" + "".join(f"{a},{b}\n" for a, b in values))
    np.testing.assert_array_equal(result.fit.labels, analyse(clean, Settings()).fit.labels)

    exported = {}
    for key in ("rows", "summary"):
        EXPORTS[key].write(result, folder / f"{key}.csv")
        with (folder / f"{key}.csv").open(encoding="utf-8-sig", newline="") as file:
            exported[key] = list(csv.DictReader(file))
    clusters = np.array([row["cluster"] for row in exported["rows"]])
    again = read_table(folder / "rows.csv")
    assert build_features(again, FeatureSettings()).names == ("測定値0", "測定値1")
    for line in exported["summary"]:
        mean = next(text for name, text in line.items() if "測定値1" in name and "mean" in name)
        members = again.columns[2].numbers[clusters == line["cluster"]]
        assert float(mean) == pytest.approx(members.mean())


cell_texts = st.text('ab1 ,;\t"\n\ré\\', max_size=5)


@settings(max_examples=100)
@given(st.lists(st.lists(cell_texts, min_size=2, max_size=4), min_size=1), st.sampled_from(",;\t"))
def test_records_read_what_the_csv_module_writes(rows, separator):
    rows = [[cell.replace("1", "c") for cell in row] for row in rows]
    text = io.StringIO(newline="")
    csv.writer(text, delimiter=separator).writerows(rows)
    assert [record.cells for record in records(text.getvalue().encode(), separator)] == rows


@settings(max_examples=400)
@given(
    st.lists(
        st.sampled_from(
            ["a", "1", ",", ",", " ", "\t", "\n", "\r\n", "\r", '"', '"x,y"', ',"p\r\nq""",', "　"]
        )
    ),
    st.sampled_from(", \t"),
)
def test_the_quick_route_agrees_with_the_careful_one(pieces, separator):
    text = "".join(pieces).encode()
    quick = text and split._split_regular(
        text, separator, 3, split._count_lines(text, 0, len(text))
    )
    if quick:
        rows = list(records(text, separator))
        assert not any(any(record.cells[3:]) for record in rows)
        assert quick[0].fill_null("").rows() == [(*r.cells, "", "", "")[:3] for r in rows]
        assert quick[1].tolist() == [record.lines for record in rows]


@given(st.lists(st.text(st.characters(codec="utf-8"), max_size=8), min_size=1, max_size=8))
def test_an_export_keeps_any_text(folder, texts):
    table = read_pasted("x\n" + "1.5\n" * len(texts))
    write_csv(folder / "out.csv", with_results(table, pl.DataFrame({"note": texts})))
    with (folder / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        written = [row[1] for row in list(csv.reader(file))[1:]]
    assert all(cell in (text, f"'{text}") for cell, text in zip(written, texts, strict=True))
    assert not any(cell.lstrip().startswith(("=", "@")) for cell in written)


PIECES = [
    *(bytes([byte]) for byte in b',;\t |"\n\r.-0#\0\xff'),
    *(
        word.encode()
        for word in ["Total", "NA", "1e308", "2020", "1,234", "5%", "万", "\n\n", "id"]
    ),
]


def mutated(rng):
    data = bytearray(rng.choice(FILES).read_bytes())
    for _ in range(rng.choice([1, 2, 4, 12, 40])):
        at = rng.randrange(len(data) + 1)
        piece = rng.choice([rng.choice(PIECES), b"", data[rng.randrange(len(data) + 1) :][:20]])
        data[at : at + rng.choice([0, 0, 1, 3, 30])] = piece
    return bytes(data)


def fuzz_once(seed, path):
    rng = random.Random(seed)
    path.write_bytes(mutated(rng))
    options = ReadOptions(
        separator=rng.choice([None] * 9 + [",", " ", "、"]),
        header_row=rng.choice([None] * 9 + [0, 1, 3]),
    )
    with contextlib.suppress(InputError):
        table = read_table(path, options)
        choices = FeatureSettings(
            scale=rng.choice(["auto", "robust", "log"]), missing=rng.choice(["skip", "impute"])
        )
        features = build_features(table, choices)
        assert features.sparse or np.isfinite(features.matrix).all()
        assert len(features.exclusions.codes) == table.row_count


def test_damaged_files_end_in_a_table_or_a_clear_error(folder):
    for seed in range(150):
        fuzz_once(seed, folder / "fuzz.csv")
