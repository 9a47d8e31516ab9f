"""Describing a model's timers in the few numbers that the kernel needs."""

from typing import Literal, NamedTuple

from dp.models.model import COUNT_A, COUNT_B, SILENT, Move, Moves

# None stands for False. Numba compiles a kernel for each type, so it tests such a flag once, at
# compile time, and drops the branch that is not taken.
Flag = Literal[True] | None


class TimerChain(NamedTuple):
    """Timers 0, 1, ... in a row. One action *advances* along it; the other *restarts* it.

    Advancing observes nothing at first, then bits of count a, and at the last timer, where it
    stays, bits of count b. The contingency model's chain has a timer for each step of a turn.
    A bandit's has one timer: advancing pulls arm b, and restarting pulls arm a.
    """

    timers: int
    has_turns: Flag  # whether there is more than one timer; if not, their loops are compiled out
    silent_timers: int  # how many, from the first, advance without observing
    restart_action: int
    restart_observes: Flag  # a bit of count a, or nothing
    first_restart: int  # the first timer from which a restart is allowed

    @classmethod
    def of(cls, moves: Moves) -> "TimerChain":
        """Read the chain off `moves`. Timers past the first one on count b are merged into it."""
        last, advance = next(
            (timer, action)
            for timer, row in enumerate(moves)
            for action, move in enumerate(row)
            if move and move.channel == COUNT_B
        )
        restarts = [row[1 - advance] for row in moves]
        chain = cls(
            timers=last + 1,
            has_turns=last > 0 or None,
            silent_timers=sum(row[0].channel == SILENT for row in moves),
            restart_action=1 - advance,
            restart_observes=Move(0, COUNT_A) in restarts or None,
            first_restart=restarts.count(None),
        )
        merged = [tuple(m and Move(min(m.timer, last), m.channel) for m in row) for row in moves]
        if merged != [*chain.moves, *[chain.moves[-1]] * (len(moves) - chain.timers)]:
            raise NotImplementedError("the solver needs timers that form a chain")
        return chain

    @property
    def most_forfeited(self) -> int:
        """The most bits that one restart can cut off, in a chain without useless moves."""
        return self.timers - 1 - self.first_restart

    @property
    def moves(self) -> Moves:
        restart, last = Move(0, COUNT_A if self.restart_observes else SILENT), self.timers - 1
        rows = [
            (
                Move(timer + 1, SILENT if timer < self.silent_timers else COUNT_A),
                restart if timer >= self.first_restart else None,
            )
            for timer in range(last)
        ]
        stay = Move(last, COUNT_B)
        return *rows, (stay, restart) if self.restart_action else (restart, stay)
