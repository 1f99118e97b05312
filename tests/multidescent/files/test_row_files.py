"""A user's rows, as people save them."""

import numpy as np
import pytest

from analytic import InputError, LimitError
from multidescent.files import read_rows

pytestmark = pytest.mark.filterwarnings("error")
ROWS = [[0.5, -2, 3], [1.5, 0, 4e-3]]
PLAIN = "0.5,-2,3\n1.5,0,4e-3\n"


@pytest.fixture
def read(tmp_path):
    def run(text):
        (path := tmp_path / "rows.csv").write_bytes(text.encode())
        return read_rows(path)

    return run


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        "\ufeffa;b;c\r\n0.5;−2;3\r\n\r\n1.5;0;4e-3\r\n",
        "Measured in 2024,,\nx1,x2,x3\n" + PLAIN,
        "Table 1\n" + PLAIN,
        "0,1,2\n" + PLAIN,
        ",0,1,2\n7,0.5,-2,3\n9,1.5,0,4e-3\n",
        '"","a","b","c"\n"one",0.5,-2,3\n"two",1.5,0,4e-3\n',
        '"a" "b" "c"\n"1" 0.5 -2 3\n"2" 1.5 0 4e-3\n',
        "# note\n  0.5  -2  3\n  1.5   0  4e-3\n",
        "a,b,c,\n0.5,-2,3,\n1.5,0,4e-3,\n",
    ],
)
def test_the_same_rows_in_many_forms(read, text):
    assert read(text)[0].tolist() == ROWS


def test_an_array(tmp_path):
    np.save(path := tmp_path / "rows.npy", ROWS)
    assert read_rows(path)[0].tolist() == ROWS
    np.lib.format.open_memmap(path, "w+", np.int8, (10**6, 21))
    with pytest.raises(LimitError, match="rows.npy.*1,000,000 × 21"):
        read_rows(path)


@pytest.mark.parametrize(
    "text, words",
    [
        ("a,b\n1,2\n3,\n", "line 3, column 'b' is missing"),
        ("NaN,NaN\n1,2\n", "line 1, column 1 is missing"),
        ("a,kind\n1,cat\n2,dog\n", "line 2, column 'kind'.*column of text"),
        ("1,2\n3,4,5\n6,7\n", "line 2: it must have as many entries as line 1"),
        ("1,2,3\n3,4\n5,6,7\n", "line 2: it must have as many entries as line 1"),
        ("1,5;2\n3;4\n", "line 1: a comma may be a decimal comma"),
        ("a,b\n", "no numbers"),
    ],
)
def test_a_fault_names_its_place(read, text, words):
    with pytest.raises(InputError, match=words):
        read(text)


@pytest.mark.parametrize(
    "text, words",
    [
        ("0,1,2\n5,6,8\n", "taken for a row"),
        ("450,500,550\n" + PLAIN, "taken for a row"),
        ("id,x\n" + "".join(f"{k},0.{k}\n" for k in range(1, 9)), "'id' counts the rows"),
    ],
)
def test_what_may_be_a_name_is_kept_with_a_warning(read, text, words):
    with pytest.warns(UserWarning, match=words):
        rows, skipped = read(text)
    assert len(rows) + len(skipped) == text.count("\n")
