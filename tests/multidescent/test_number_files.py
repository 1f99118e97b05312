from fractions import Fraction

import numpy as np
import pandas
import pytest

from analytic import InputError
from multidescent.number_files import read_numbers

LIST = [4.5, 2.25, 0.5]
MATRIX = [[2.5, -0.5], [-0.5, 1.25]]


@pytest.fixture
def read(tmp_path):
    def read(content, matrix=False):
        path = tmp_path / "numbers.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_numbers(path, matrix=matrix)[0]

    return read


@pytest.mark.parametrize(
    "content",
    [
        "4.5\n2.25\n0.5",
        "4.5,2.25,0.5\n",
        "4.5; 2.25; 0.5;\n",
        "4.5\t2.25\t0.5\n",
        "  4.5   2.25 5E-1\n",
        "[4.5, 2.25, 0.5]\n",
        "[4.5 2.25 0.5 ]\n",
        "9/2\n9/4\n1/2\n",
        "\ufeffvariance\r\n\r\n4.5\r\n2.25\r\n\r\n0.5\r\n\r\n",
        "Spectrum 2024, run 3\nvariance\n4.5\n2.25\n0.5\n",
        "200 samples\n4.5\n2.25\n0.5\n",
        "# saved by numpy\n4.5\n2.25\n0.5\n",
        '"x"\n"4.5"\n"2.25"\n"0.5"\n',
        "s1,s2,s3\n4.5,2.25,0.5\n,,\n",
        "variances,4.5,2.25,0.5\n",
        "name,variance,note\nage,4.5,checked\nheight,2.25,\nmass,0.5,checked\n",
        "k,variance\n1,4.5\n2,2.25\n3,0.5\n",
        ",variance\n,4.5\n,2.25\n,0.5\n",
        "Größe\n4.5\n2.25\n0.5\n".encode("cp1252"),
        pandas.Series(LIST).to_csv(),
        pandas.DataFrame([LIST]).to_csv(),
        pandas.DataFrame([LIST]).to_csv(index=False),
    ],
)
def test_a_list_as_people_save_it(read, content):
    assert read(content) == LIST


@pytest.mark.parametrize(
    "content",
    [
        "2.5,-0.5\n-0.5,1.25\n",
        "Table 1\n\na b\n2.5 \u22120.5\n\u22120.5 1.25\n",
        str(np.array(MATRIX)),
        pandas.DataFrame(MATRIX).to_csv(),
        pandas.DataFrame(MATRIX).to_csv(index=False),
        pandas.DataFrame(MATRIX, ["a", "b"], ["a", "b"]).to_csv(sep="\t"),
        '"","V1","V2"\n"1",2.5,-0.5\n"2",-0.5,1.25\n',
    ],
)
def test_a_matrix_as_people_save_it(read, content):
    assert read(content, matrix=True) == MATRIX


def test_decimals_are_kept_exactly(read):
    assert read("0.1\n1e-400\n") == [Fraction(1, 10), Fraction(1, 10**400)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("variance\n4,5\n2,25\n", "line 2.*decimal comma"),
        ("0,5\n1,25\n2,5\n", "line 1.*decimal comma"),
        ("4,5;2,25\n", "line 1.*decimal comma"),
        ("4,5 2,25\n", "line 1.*decimal comma"),
        ("4\n2,25\n1\n", "line 2.*decimal comma"),
        ('4.5\n"1,200.5"\n1.5\n', "line 2.*separator of thousands"),
        ("NaN\n4.5\n", "line 1.*finite"),
        ("about 4.5\n2.25\n", "line 1.*must be a number"),
        ("O.5\n2.25\n", "line 1.*must be a number"),
        ("\u20130.5\n2.25\n".encode("cp1252"), "line 1.*must be a number"),
        (",2.25,0.5\n", "line 1: entry 1"),
        ("4.5,,0.5\n", "line 1: entry 2"),
        ("4.5\noops\n0.5\n", "line 2"),
        ("4.5\n0.5\ntotal\n", "line 3"),
        (pandas.Series([4.5, None, 0.5], name="s").to_csv(index=False), "line 3: entry 1"),
        (pandas.Series(LIST).to_csv(index=False), "line 1.*header"),
        ("4.5,1.5\n2.25,3.5\n", "one row or one column"),
        ("4.5\n2.25\n".encode("utf-16"), "not UTF-8"),
        ("\n\n", "no numbers"),
    ],
)
def test_what_is_ambiguous_gets_a_message(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_missing_corner_does_not_shrink_a_matrix(read):
    with pytest.raises(InputError, match="line 2: entry 1"):
        read("a,b,c\n,0.5,0.1\n0.5,2.5,0.2\n0.1,0.2,1.5\n", matrix=True)


def test_npy(tmp_path):
    path = tmp_path / "numbers.npy"
    np.save(path, np.array([LIST]).T)
    assert list(read_numbers(path, matrix=False)[0]) == LIST
    for bad in (np.array(MATRIX), np.array([{}], dtype=object)):
        np.save(path, bad)
        with pytest.raises(InputError, match="numbers.npy"):
            read_numbers(path, matrix=False)
