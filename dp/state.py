"""States and actions."""

from enum import IntEnum
from typing import NamedTuple


class State(NamedTuple):
    """Successes and failures heard in agent periods and in the background, and the timer."""

    s_a: int
    f_a: int
    s_b: int
    f_b: int
    z: int


class Action(IntEnum):
    """What the infant does in one step."""

    LISTEN = 0
    VOCALIZE = 1


class BanditState(NamedTuple):
    """Successes and failures of each arm."""

    s_a: int
    f_a: int
    s_b: int
    f_b: int


class Arm(IntEnum):
    """Which arm is pulled."""

    A = 0
    B = 1
