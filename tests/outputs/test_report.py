from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest

from explorer.analysis.explain.profiles import profiles
from explorer.analysis.explain.trust import stability
from explorer.analysis.explain.verdict import meaning, verdict
from explorer.analysis.pipeline import analyse, refit
from explorer.analysis.settings import Settings, Subset
from explorer.data.read.files import read_table
from explorer.gui.places import sample_path
from explorer.outputs.guard import OverwritesInput
from explorer.outputs.report import write_report
from tests.made import documents, labelled, segmented, table_of, with_fit


class Page(HTMLParser):
    def __init__(self, result, folder, figures=None, command="cluster-explorer run x", stable=None):
        super().__init__()
        self.tags, self.attributes, self.text = set(), [], ""
        write_report(result, folder / "report.html", figures or {}, command, stable)
        self.feed((folder / "report.html").read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


def test_the_page_has_plots_profiles_scores_and_settings_and_fetches_nothing(tmp_path):
    result = replace(segmented(tmp_path), names={0: "若者"})
    stable = stability(result, lambda points: refit(result, points))
    page = Page(result, tmp_path, {"The map": b"PNG"}, stable=stable)
    sentences = [profile.sentence for profile in profiles(result).clusters]
    for text in [*sentences, *result.notes, "若者", "The map", "Agreement with label", "3 of 3"]:
        assert text in page.text
    links = [value for name, value in page.attributes if name in ("src", "href")]
    assert links == ["data:image/png;base64,UE5H"]
    assert "not a final answer" not in page.text and str(tmp_path) not in page.text


@pytest.mark.parametrize("method", ["convex", "bisection", "kmeans", "hdbscan"])
def test_the_page_gives_the_verdict_and_whatever_tree_and_chart_there_are(tmp_path, method):
    result = analyse(read_table(sample_path("Five blobs")), Settings.of(method=method))
    page = Page(result, tmp_path)
    assert f"Verdict: {verdict(result)}." in page.text and meaning(result) in page.text
    assert ("Quality against the number" in page.text) == (method != "hdbscan")
    leaves = [f"Cluster {c + 1} · {size / 800:.0%}" for c, size in enumerate(result.sizes)]
    assert {leaf in page.text for leaf in leaves} == {method in ("convex", "bisection")}


def test_users_text_stays_text(tmp_path):
    odd = '"><script>x</script>&amp;'
    columns = {"name": [f"{odd}{row}" for row in range(4)], odd: [1.5, 2.5, 8.5, 9.5]}
    table = table_of(tmp_path / "t.csv", columns | {"label": [odd, odd, "b", "b"]})
    table = replace(table, name=odd, notes=(odd,))
    result = labelled(table, [0, 0, 1, 1], within=Subset(odd, np.arange(4)))
    page = Page(replace(result, names={0: odd}), tmp_path, {odd: b""}, odd)
    assert "script" not in page.tags and page.text.count(odd) > 10


@pytest.mark.parametrize("changes", [{"preview": True}, {"gap": 0.1}])
def test_an_unfinished_answer_says_so(tmp_path, changes):
    assert "not a final answer" in Page(with_fit(segmented(tmp_path), **changes), tmp_path).text


def test_documents_one_row_and_many_clusters(tmp_path):
    assert "味噌" in Page(documents(tmp_path), tmp_path, command=None).text
    alone = labelled(table_of(tmp_path / "t.csv", {"a": [1.5]}), [0])
    assert "two or more clusters" in Page(alone, tmp_path).text
    many = labelled(table_of(tmp_path / "t.csv", {"a": np.sqrt(np.arange(900))}), np.arange(900))
    text = Page(replace(many, names={899: "The last"}), tmp_path).text
    assert (
        "200 largest of 900 clusters" in text and "The last" in text and "Cluster 500" not in text
    )


def test_many_classes_are_listed_by_cluster(tmp_path):
    columns = {"a": np.sqrt(np.arange(120)), "label": [f"c{row // 4}" for row in range(120)]}
    result = labelled(table_of(tmp_path / "t.csv", columns), np.arange(120) // 24)
    assert "c2 (4 rows), c3 (4 rows), others (8 rows)" in Page(result, tmp_path).text


def test_the_input_is_not_overwritten(tmp_path):
    result = segmented(tmp_path)
    with pytest.raises(OverwritesInput):
        write_report(result, result.table.path, {}, None)
