from gettext import NullTranslations

import numpy as np
import pytest

from explorer import language
from explorer.analysis.explain import profiles as module
from explorer.analysis.explain.detail import Details
from explorer.analysis.explain.profiles import profiles
from explorer.data.options import FeatureSettings, Role
from explorer.numerals import percent, plain_number
from tests.made import TOPICS, documents, labelled, segmented, shoppers, table_of


def detail(result, cluster):
    return Details(result).of(cluster, profiles(result).clusters[cluster])


def test_figures_are_in_the_files_units(tmp_path):
    result = segmented(tmp_path)
    found = profiles(result)
    spend = result.table.cells["spend"].cast(float).to_numpy()
    inside, rest = spend[50:], np.delete(spend[:50], 4)
    leading = found.clusters[2].features[0]
    assert leading.name == "spend" and not found.note
    assert (leading.mean, leading.median) == pytest.approx((inside.mean(), np.median(inside)))
    assert (leading.rest_mean, leading.rest_median) == pytest.approx((rest.mean(), np.median(rest)))
    everyone = np.r_[inside, rest]
    assert found.heat[2, 1] == pytest.approx((inside.mean() - everyone.mean()) / everyone.std())
    assert found.clusters[2].sentence == (
        f"10 rows (17%) with much higher spend (average {inside.mean():,.0f} vs "
        f"{rest.mean():,.0f} for the rest)."
    )


def test_a_wild_value_does_not_hide_what_sets_a_cluster_apart(tmp_path):
    values = np.r_[np.linspace(1, 2, 99), 1e9, np.linspace(7, 8, 50)]
    result = labelled(table_of(tmp_path / "t.csv", {"pay": values}), np.repeat([0, 1], [100, 50]))
    assert "much higher pay (median 7.5 vs 1.51 for" in profiles(result).clusters[1].sentence


def test_a_category_is_told_as_a_share(tmp_path):
    settings = FeatureSettings(roles=(("region", Role.FEATURE),), scale="standard", missing="skip")
    result = labelled(shoppers(tmp_path), np.repeat([0, 1], [29, 30]), features=settings)
    sentence = profiles(result).clusters[0].sentence
    assert "100% region = north (vs 0%" in sentence and "south" not in sentence


def test_one_cluster_and_one_row(tmp_path):
    table = table_of(tmp_path / "t.csv", {"a": [1.5, 2.5, 5.0]})
    assert (
        profiles(labelled(table, [0, 0, 0])).clusters[0].sentence == "All 3 rows, with average a 3."
    )
    alone = labelled(table_of(tmp_path / "u.csv", {"a": [1.5]}), [0])
    assert profiles(alone).clusters[0].sentence == "One row, with a 1.5."
    assert detail(alone, 0).histograms[0].inside.tolist() == [1]


def test_sampled_medians_say_so_and_wide_heat_maps_are_cut(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "_MEDIAN_ROWS", (10, 10))
    values = np.random.default_rng(0).normal(size=(60, 300))
    values[59, ::3] += 9
    table = table_of(tmp_path / "t.csv", {f"v{j}": column for j, column in enumerate(values)})
    found = profiles(labelled(table, np.arange(300) % 3))
    assert "sample" in found.note
    assert found.heat_columns[0] == "v59" and found.heat.shape[1] <= module.HEAT_COLUMNS
    assert found.clusters[0].features[0].mean == pytest.approx(values[59, ::3].mean())


def test_detail_has_distributions_typical_rows_and_the_other_columns(tmp_path):
    result = segmented(tmp_path)
    found = detail(result, 1)
    ages = found.histograms[0]
    assert ages.name == "年齢" and (ages.inside.sum(), ages.rest.sum()) == pytest.approx((1, 1))
    assert ages.edges[1:][ages.inside > 0].min() > 55 > ages.edges[:-1][ages.rest > 0].max()
    assert found.typical[0].row == result.features.rows[result.fit.centrals[1]]
    assert all(30 <= row.row < 50 and row.name == f"客{row.row}" for row in found.typical)
    assert [(column.column, column.text) for column in found.make_up] == [
        ("label", "b: 100% (0% in the rest)"),
        ("region", "south: 100% (26% in the rest)"),
    ]


@pytest.mark.parametrize("method", ["bisection", "convex"])
def test_documents_are_described_by_their_terms(tmp_path, method):
    result = documents(tmp_path, method=method)
    found = profiles(result)
    rows = result.features.matrix.toarray()
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    food = found.clusters[1]
    assert {term for term, _ in food.descriptive[:5]} == set(TOPICS["food"])
    assert food.sentence.startswith("8 documents (40%) marked by “")
    assert food.isim == pytest.approx((rows[12:] @ rows[12:].T).mean(), rel=1e-5)
    rice = rows[12:, list(result.features.names).index("rice")]
    assert found.heat_means[1, found.heat_columns.index("rice")] == pytest.approx(rice.mean())
    typical = detail(result, 1).typical[0]
    assert typical.name.startswith("food") and typical.text.split(", ")[0] in TOPICS["food"]


@pytest.mark.parametrize(
    ("value", "beside", "text"),
    [
        (1234.56, 99, "1,235"),
        (100.0, 3, "100"),
        (0.012345, 1, "0.0123"),
        (35.68123, 35.68456, "35.6812"),
        (0.0, 0.0, "0"),
        (2e-12, 1e-12, "2e-12"),
        (-5.0, np.nan, "-5"),
        (np.nan, 1, "–"),
    ],
)
def test_numbers_have_the_digits_that_matter(value, beside, text):
    assert plain_number(value, beside) == text


def test_percentages_keep_none_and_all_exact():
    assert list(map(percent, [0, 0.001, 0.999, 1])) == ["0%", "under 1%", "over 99%", "100%"]


def women(folder):
    female = np.repeat([1, 0, 1, 0], [23, 2, 23, 27])
    return labelled(table_of(folder / "t.csv", {"female": female}), np.repeat([1, 0], [25, 50]))


def test_zeros_and_ones_are_told_as_shares(tmp_path):
    found = profiles(women(tmp_path))
    smaller = found.clusters[1]
    assert smaller.sentence == "25 rows (33%) with 92% female (vs 46% for the rest)."
    assert (smaller.features[0].figures, found.heat_text(1, 0)) == ("92% vs 46%", "92%")


def test_a_translation_can_put_a_profile_in_its_own_order(tmp_path, monkeypatch):
    words = {
        "{inside} {name} (vs {rest} for the rest)": "{name}が{inside}（他は{rest}）",
        "{count:,} row ({share}) with {traits}.": "{traits}の{count:,}行。",
    }

    class Japanese(NullTranslations):
        def gettext(self, text):
            return words.get(text, text)

        def ngettext(self, singular, plural, count):
            return words[singular]

    result = women(tmp_path)
    monkeypatch.setattr(language, "_catalogue", Japanese())
    assert profiles(result).clusters[1].sentence == "femaleが92%（他は46%）の25行。"
