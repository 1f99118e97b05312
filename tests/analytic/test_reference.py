import pytest

from tests.helpers import REFERENCE, call, close


@pytest.mark.parametrize("row", REFERENCE["moments"] + REFERENCE["formulas"])
def test_reference_value(row):
    value = call(row)
    if row["value"] == "inf":
        assert value.is_infinite and value.kind == "exact"
    else:
        assert close(value, row["value"], row["digits"])
