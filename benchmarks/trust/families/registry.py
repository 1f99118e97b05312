"""A family is one function, which draws a request and raises Wrong if methods disagree."""

from collections.abc import Callable
from dataclasses import dataclass

from ..request import Request

Function = Callable[[Request], None]


@dataclass(frozen=True)
class Family:
    function: Function
    share: int
    against: str


FAMILIES: dict[str, Family] = {}


def family(share: int, against: str) -> Callable[[Function], Function]:
    """Enter a function, with its weight among the requests and its line in the table."""

    def enter(function: Function) -> Function:
        FAMILIES[function.__name__] = Family(function, share, against)
        return function

    return enter
