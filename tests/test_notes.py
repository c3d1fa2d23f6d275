import msgspec
import pytest

from explorer.notes import Note
from explorer.notes.clustering import Clustering
from explorer.wording import fill


def test_a_note_follows_its_count_and_survives_saving():
    note = Clustering.STOPPED_SHORT(count=1200, gap=0.002)
    assert str(note) == "Stopped after 1,200 iterations, at a gap of 2.0e-03."
    assert "1 iteration," in str(Clustering.STOPPED_SHORT(count=1, gap=0.002))
    again = msgspec.json.decode(msgspec.json.encode(note), type=Note)
    assert {again} == {note} and again.wording is Clustering.STOPPED_SHORT


@pytest.mark.parametrize(
    "saved",
    [
        {"code": "os.system"},
        {"code": "clustering"},
        {"code": "clustering.STOPPED_SHORT", "values": {"count": 2}},
        {"code": "clustering.STOPPED_SHORT", "values": {"count": 2, "gap": "wide"}},
    ],
)
def test_a_saved_note_is_checked(saved):
    with pytest.raises(msgspec.ValidationError):
        msgspec.convert(saved, Note)


def test_users_text_is_never_a_template():
    assert fill("{a:quoted} {b:names1}", a="{b}", b=("x", "y")) == '"{b}" "x" and 1 more'
