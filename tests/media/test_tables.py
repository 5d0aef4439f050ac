import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skyfollow.jobs.marks import read_targets
from skyfollow.media.tables import parse_box, read_numbers
from skyfollow.media.times import clock_text, parse_place

CLEAN = "frame,x,y,w,h\n0,10.5,20,30,40\n12,1,2,3,4\n"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace(",", ";").replace(".", ",").encode(),
        CLEAN.replace(",", "  ").encode(),
        CLEAN.replace(",", ", ").upper().encode(),
        b"Flight 7, morning\n\n" + CLEAN.replace("\n", ",,\n,,,,\n").encode(),
        b'sep=;\n"Note";"Width (px)";"Height (px)";"X";"Y";"Start frame"\n"a, b";30;40;10,5;20;0\n;3;4;1;2;12',
        b'start,box\n0,"10.5,20,30,40"\n12,1 2 3 4\n',
    ],
)
def test_a_box_file_reads_the_same_however_it_was_saved(tmp_path, content):
    (tmp_path / "boxes.csv").write_bytes(content)
    targets = [(target.box, target.start) for target in read_targets(tmp_path / "boxes.csv")]
    assert targets == [((10.5, 20, 30, 40), "0"), ((1, 2, 3, 4), "12")]


@pytest.mark.parametrize(
    "content, message",
    [
        (b"", "no boxes"),
        (b"x,y,w,h\n", "no boxes"),
        (b"0,1,2,3,4\n", "line 1: give four numbers a line, or a header"),
        (b"x,y,w,h\n\n1,2,,4\n", "line 3: 'w' is missing"),
        (b"x,y,w,h\n1,2,three,4\n", "line 2: 'three' is not a number"),
        (b"x,y,w,h\n1,5,2,3,4\n", "line 2: 5 cells under 4 headings"),
        (b"x;y;w;h\n1,234;2;3;4\n", "may mean 1234 or 1.234"),
        (b"x,y,w,h,frame,start\n1,2,3,4,5,6\n", "two columns give start"),
        (b"x,y,w,h,note\n1,2,3,4,caf\xe9\n", "UTF-8"),
    ],
)
def test_a_doubtful_box_file_is_refused_with_its_cause(tmp_path, content, message):
    (tmp_path / "boxes.csv").write_bytes(content)
    with pytest.raises(ValueError, match=message):
        read_targets(tmp_path / "boxes.csv")


def test_a_table_of_numbers_keeps_nan_and_skips_a_header(tmp_path):
    (tmp_path / "truth.txt").write_text("x\ty\tw\th\n1\t2\t3\t4\nNaN\tNaN\tNaN\tNaN\n\n5\t6,5\t7\t8\t\n")
    np.testing.assert_equal(read_numbers(tmp_path / "truth.txt"), [[1, 2, 3, 4], [np.nan] * 4, [5, 6.5, 7, 8]])


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.tuples(*[st.floats(-1e4, 1e4)] * 4),
    st.sampled_from([",", ", ", " ", ";", " ; ", "\t"]),
    st.sampled_from(["  ", "()", "[]"]),
)
def test_a_typed_box_survives_any_separator(box, separator, brackets):
    assert parse_box(brackets[0] + separator.join(map(repr, box)) + brackets[1]) == box


def test_decimal_commas_in_a_typed_box():
    assert parse_box("10,5; 20; 30,25; 40") == (10.5, 20, 30.25, 40)
    for text in ("1,2,3", "1,2,3,4,5", "1,,3,4", ""):
        with pytest.raises(ValueError, match="box"):
            parse_box(text)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.floats(0, 1e5))
def test_a_time_reads_back(seconds):
    assert parse_place(clock_text(seconds)) == pytest.approx(seconds, abs=0.0051)


def test_places():
    assert [parse_place(text) for text in ("90", " 1:30", "01:00:01,5", 7)] == [90, 90.0, 3601.5, 7]
    for text in ("-1", "1.5", "1:75", "soon", "", "1.000"):
        with pytest.raises(ValueError, match="neither"):
            parse_place(text)
