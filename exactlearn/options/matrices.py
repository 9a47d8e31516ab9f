"""Weight matrices on the command line: typed inline, or in a file."""

from analysis.games.weights import read_weight
from exactlearn_core.errors import InputError
from exactlearn_core.tables.labelled import LabelledMatrix
from exactlearn_core.tables.matrices import read_matrix


def read_matrices(
    sender: str | None, receiver: str | None, symbolic: bool
) -> tuple[LabelledMatrix | None, LabelledMatrix | None]:
    """The weights of the players that are given, with their labels.

    In a file, words are titles and labels, unless it is `symbolic`.
    """
    sent, heard = (
        None if source is None else read_matrix(source, name, symbolic, read_weight)
        for name, source in (("sender", sender), ("receiver", receiver))
    )
    if sent and heard:
        # A first row of 0, 1, 2, ... is pandas' header if the two fit each other only without it.
        pairs = ((one, other) for one in _readings(sent) for other in _readings(heard))
        return next(
            (pair for pair in pairs if _shape(pair[0]) == _shape(pair[1])[::-1]), (sent, heard)
        )
    if (alone := sent or heard) and alone.may_start_with_header:
        rows, columns = _shape(alone)
        if rows == columns + 1:
            raise InputError(
                f"the first row of {sender or receiver} may be weights or, as pandas writes it, a "
                "header; give the file a header and a first column of labels, or type the matrix"
            )
    return sent, heard


def _readings(matrix: LabelledMatrix) -> list[LabelledMatrix]:
    if matrix.may_start_with_header:
        return [matrix, LabelledMatrix(matrix.entries[1:])]
    return [matrix]


def _shape(matrix: LabelledMatrix) -> tuple[int, int]:
    return len(matrix.entries), max(map(len, matrix.entries), default=0)
