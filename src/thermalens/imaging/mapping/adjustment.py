"""Nudging roughly placed pictures until they agree, without letting a long strip drift from where it was."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy  # Its parts load on first use.

_TURN_ERROR = 0.03  # Of a pose's heading, in radians, and of its scale.
_ROUNDS = 6


@dataclass(frozen=True, eq=False)
class Tie:
    """Points that two pictures share, each where its own rough placement puts them."""

    first: int
    second: int
    in_first: np.ndarray  # (N, 2)
    in_second: np.ndarray


def adjust(
    centres: np.ndarray, errors: np.ndarray, ties: Sequence[Tie], tie_error: float
) -> list[np.ndarray]:
    """For each picture, the shift, turn and scaling of the plane that best meets both ties and placements.

    `centres` (N, 2) are where the pictures lie, give or take `errors` (N,). In complex numbers a point z of
    picture i moves by a[i] + b[i] (z - centre[i]), so the problem is linear.
    """
    centre = centres @ [1, 1j]
    solution = np.zeros(2 * len(centre), complex)
    if ties:
        design, gaps = _equations(centre, ties)
        priors = scipy.sparse.diags_array(np.concatenate([errors, np.full(len(centre), _TURN_ERROR)]) ** -2.0)
        # Of the ties in a loop that does not close, the suspect is the one furthest from the placements.
        weights = 1 / (1 + np.abs(gaps / np.median(errors)) ** 2) ** 2
        for _ in range(_ROUNDS):  # A tie that the others contradict loses its say.
            weighted = design.conj().T @ scipy.sparse.diags_array(weights / tie_error**2)
            solution = scipy.sparse.linalg.spsolve((weighted @ design + priors).tocsc(), weighted @ gaps)
            weights = 1 / (1 + np.abs((design @ solution - gaps) / (2 * tie_error)) ** 2)
    shifts, turns = np.split(solution, 2)
    return [
        np.array([[1 + b.real, -b.imag, t.real], [b.imag, 1 + b.real, t.imag], [0, 0, 1]])
        for b, t in zip(turns, shifts - turns * centre, strict=True)
    ]


def _equations(centre: np.ndarray, ties: Sequence[Tie]) -> tuple["scipy.sparse.csr_array", np.ndarray]:
    """One for each shared point: its move in the first picture, less that in the second, closes its gap."""
    count = len(centre)
    first, second = np.repeat(
        [(tie.first, tie.second) for tie in ties], [len(t.in_first) for t in ties], axis=0
    ).T
    here, there = (
        np.vstack([t.in_first for t in ties]) @ [1, 1j],
        np.vstack([t.in_second for t in ties]) @ [1, 1j],
    )
    rows, ones = np.tile(np.arange(len(here)), 4), np.ones(len(here))
    columns = np.concatenate([first, second, count + first, count + second])
    values = np.concatenate([ones, -ones, here - centre[first], centre[second] - there])
    return scipy.sparse.csr_array((values, (rows, columns)), (len(here), 2 * count)), there - here
