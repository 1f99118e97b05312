from fractions import Fraction

import numpy as np
import pandas
import pytest

from analytic import InputError, LimitError
from multidescent.files.number_files import read_numbers

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

LIST = [4.5, 2.25, 0.5]
MATRIX = [[2.5, -0.5], [-0.5, 1.25]]


@pytest.fixture
def read(tmp_path):
    def read(content, matrix=False, column=None):
        path = tmp_path / "numbers.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_numbers(path, matrix=matrix, column=column)[0]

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
        pandas.DataFrame([LIST], [7]).to_csv(),
        pandas.Series(LIST, [1, 2, 0]).to_csv(),
        pandas.Series(LIST, [3, 70, 8], name="filtered").to_csv(),
        pandas.Series(LIST, ["1st", "2nd", "3rd"]).to_csv(),
        pandas.Series(LIST, ["age", "2x", "450nm"]).to_csv(),
        pandas.Series(LIST, pandas.date_range("2024-03-01", periods=3)).to_csv(),
        ",Unnamed: 0.1,Unnamed: 0,ev\n0,0,5,4.5\n1,1,7,2.25\n2,2,9,0.5\n",
        "name,0,1,2\nrun,4.5,2.25,0.5\n",
        "1 age,4.5\n2 height,2.25\nmass,0.5\n",
        "Spectrum,\nsecond run,\nage,4.5\nheight,2.25\nmass,0.5\n",
        "3 4.5\n1 2.25\n2 0.5\n",
        "1 age 4.5\n2 height 2.25\n3 mass 0.5\n",
        "[1] 4.50 2.25 0.50\n",
        "4.5 checked\n2.25\n0.5\n",
        "4.5,,checked\n2.25,,NA\n,,\n0.5,,-\n",
        'Run 2\n""\nvariance\n4.5\n2.25\n0.5\n',
        'k,variance\n1,4.5\n""\n2,2.25\n3,0.5\n',
        "2024 survey\nvariance\n4.5\n2.25\n0.5\n",
        "2024 survey\n4.5,2.25,0.5\n",
        "Spectrum of run 2\n4.5 2.25 0.5\n",
        "Spectrum,,\n,,\n,,variance\n,,4.5\n,,2.25\n,,0.5\n",
        "Spectrum,\nage,4.5\nheight,2.25\nmass,0.5\n",
        "450nm,500nm,550nm\n4.5,2.25,0.5\n",
        "```\n| a | b | c |\n|---|---|---|\n| 4.5 | 2.25 | 0.5 |\n```\n",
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
        pandas.DataFrame(MATRIX, [500, 450], [500, 450]).to_csv(),
        pandas.DataFrame(MATRIX, [500.0, 450.0], [500.0, 450.0]).to_csv(index_label="nm"),
        pandas.DataFrame(MATRIX, ["2x", "450nm"], ["2x", "450nm"]).to_csv(),
        pandas.DataFrame(MATRIX, columns=["2x", "450nm"]).to_csv(index=False),
        str(pandas.DataFrame(MATRIX)),
        "2.5,,-0.5\n,,\n-0.5,,1.25\n",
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
        ("45 approx\n2.25\n", "line 1.*45 approx"),
        ("45 approx,2.25\n", "line 1.*45 approx"),
        ("variance\n#DIV/0!\n2.25\n", "line 2"),
        ("variance\n?\n2.25\n", "line 2"),
        ("4.5\noops\n2.25\n0.5\n", "line 2"),
        ("4.5,oops,0.5\n", "line 1: entry 2"),
        ("45x,note\n2.25,note\n", "line 1.*45x"),
        ("k,variance\n0,oops\n1,2.25\n2,0.5\n", "line 2.*oops"),
        ("a,4.5,7.5\nb,oops,1.5\n", "line 2.*oops"),
        ("   1.0e+03 *\n\n    4.5000\n    2.2500\n", r"line 1.*1.0e\+03 \*"),
        ("   1.0e+03 *\n\n    4.5000    2.2500    0.5000\n", r"line 1.*1.0e\+03 \*"),
        ("[1] 4.50 2.25\n[3] 0.50 0.25\n", "one row or one column"),
        ('variance\n""\n4.5\n2.25\n', "line 2: entry 1"),
        ("name,variance\nage,\nheight,2.25\nmass,0.5\n", "line 2.*missing"),
        ("a,b,c\n4.5,2.25,\n", "line 2: entry 3"),
        ("k,variance\n1,\n2,\n", r"line 2.*columns \[\]"),
        ("k,variance\n4,4.5\n7,2.25\n", "--column.*'k', 'variance'"),
        (",variance\n0.5,4.5\n1.5,2.25\n", "--column"),
        ("0,5,1,25\n", "line 1.*decimal comma"),
        ("NaN,NaN\n4.5,2.25\n", "line 1.*finite"),
        (",4,7\n4,1.5,2\n7,2,3.5\n", "line 1: entry 1"),
        (",variance\n0,oops\n", r"columns \[\]"),
        ("1,oops\n2,oops\n", r"columns \[\]"),
        ("4.5\n45 million\n0.5\n", "line 2.*45 million"),
        ("Run 2\n2024 survey\n4.5 new\n0.5 old\n", "line 2.*2024 survey"),
        ("4.5;2 25\n", "must be a number"),
        ("4,5\n", "line 1.*decimal comma"),
        ("0,1\n4,5\n", "decimal comma"),
        ("variance,\n1,5\n2,25\n", "line 2.*decimal comma"),
    ],
)
def test_what_is_ambiguous_gets_a_message(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_missing_corner_does_not_shrink_a_matrix(read):
    with pytest.raises(InputError, match="line 2: entry 1"):
        read("a,b,c\n,0.5,0.1\n0.5,2.5,0.2\n0.1,0.2,1.5\n", matrix=True)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (",0.5,0.1\n0.5,2.5,0.2\n0.1,0.2,1.5\n", "line 1: entry 1"),
        (",0,0\n0,2,1\n0,1,3\n", "line 1: entry 1"),
        ("2.5,0.5\n0.5,1.5\n0.5,1.5\n", "square"),
        ("1,2,5\n2,1,5\n", "decimal comma"),
    ],
)
def test_what_is_no_matrix_gets_a_message(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content, matrix=True)


def test_entries_that_count_are_kept_where_the_shape_needs_them(read):
    assert read("1,0\n0,1\n", matrix=True) == [[1, 0], [0, 1]]
    assert read("1,2\n2,5\n", matrix=True) == [[1, 2], [2, 5]]
    assert read("1\n2\n3\n") == read("1,2,3\n") == read("a,1\nb,2\nc,3\n") == [1, 2, 3]
    assert read("1\n2.5\n") == [1, 2.5] and read("0\n2\n") == [0, 2]
    assert read("0,1\n1,0.5\n2,0.25\n") == [1, 0.5, 0.25]
    assert read("k,variance\n1,5\n2,25\n") == read("1,5.0\n2,25\n") == [5, 25]
    assert read("a,\n2,\n1,\n") == [2, 1] and read("0.5 new\n7 old\n4.5 old\n") == [0.5, 7, 4.5]
    assert read("4 5\n") == [4, 5] and read("0,4.5\n") == [0, 4.5]
    assert read("total,4.5,2.25\n") == [4.5, 2.25] and read("sum,4.5\n", matrix=True) == [[4.5]]
    assert read("beta\n0\n2.5\n") == [0, 2.5]


@pytest.mark.parametrize(
    ("content", "doubt", "numbers"),
    [
        ("age,4.5\nmass,0.5\nTotal,5\n", "line 3.*an entry", [4.5, 0.5, 5]),
        ("Table 1\nage 4.5\nmass 0.5\n", "line 1.*an entry", [1, 4.5, 0.5]),
        ("name,0\nage,4.5\nmass,0.5\n", "line 1.*an entry", [0, 4.5, 0.5]),
        ("body mass 4.5\nage 2.25\nheight 0.5\n", "line 1.*a title", [2.25, 0.5]),
    ],
)
def test_a_doubtful_end_of_a_column_warns(read, content, doubt, numbers):
    with pytest.warns(UserWarning, match=doubt):
        assert read(content) == numbers


def test_a_column_is_chosen_by_its_name(read):
    table = pandas.DataFrame({"k": [1, 2, 3], "ev": LIST, "2024": [7, 8, 9], "1": [1, 5, 6]})
    for name in table:
        assert read("Run 2\n" + table.to_csv(), column=name) == list(table[name])
    assert read("450,500\n4.5,1.5\n2.25,3.5\n", column="500") == [1.5, 3.5]
    assert read("name,ev\nev,4.5\nage,2.25\n", column="ev") == [4.5, 2.25]
    for content in (
        "a,c\n1.5,2\n",
        "b,b\n1.5,2\n",
        "a b c\n1.5 3\n4 5 6\n",
        "a,b\n1,5,2,5\n",
        "a b c\n1.5 3\n",
    ):
        with pytest.raises(InputError, match="full rows under one name 'b'"):
            read(content, column="b")


def test_what_is_passed_over_is_listed(tmp_path):
    (path := tmp_path / "a.csv").write_text("Run 2\n,,ev,note\n0,,4.5,new\n1,,2.25,old\n")
    assert read_numbers(path, matrix=False)[1] == ["Run 2", ",,ev,note", "column 1", "note"]


def test_a_file_past_the_limit_is_not_read(read, monkeypatch):
    monkeypatch.setattr("multidescent.files.text_lines.MAX_BYTES", 3)
    with pytest.raises(LimitError, match="at most 3 bytes"):
        read("4.5\n")


def test_npy(tmp_path):
    path = tmp_path / "numbers.npy"
    np.save(path, np.array([LIST]).T)
    assert list(read_numbers(path, matrix=False)[0]) == LIST
    for bad in (np.array(MATRIX), np.array([{}], dtype=object)):
        np.save(path, bad)
        with pytest.raises(InputError, match="numbers.npy"):
            read_numbers(path, matrix=False)
    np.save(path, LIST)
    with pytest.raises(InputError, match="no named columns"):
        read_numbers(path, matrix=False, column="ev")
    np.save(path, MATRIX)
    assert read_numbers(path, matrix=True)[0].tolist() == MATRIX


def test_the_only_column_of_numbers_is_no_index_and_a_named_first_entry_is_not_lost(tmp_path):
    path = tmp_path / "v.csv"
    path.write_text("variance,name\n3,x\n2,y\n1,z\n")
    assert read_numbers(path, matrix=False)[0] == [3, 2, 1]
    path.write_text("v=3.5,2.5,1.5\n")
    with pytest.raises(InputError, match="v=3.5"):
        read_numbers(path, matrix=False)
