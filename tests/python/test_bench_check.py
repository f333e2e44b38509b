"""The benchmark's check must catch the ways in which an answer can be wrong."""

import numpy as np
import pytest

from tests.bench.check import answer_fault
from tests.bench.model import assemble


def stay_or_end(stay_reward, discount):
    """In state 0, action 0 stays, and action 1 ends and pays 1."""
    target = np.array([[[0], [1]], [[1], [1]]])
    return assemble(target, 1.0, [stay_reward, 1], discount, np.array([[True], [False]]))


@pytest.mark.parametrize(
    ("model", "value", "action", "fault"),
    [
        (stay_or_end(1, 0.99), 100, 0, None),
        (stay_or_end(1, 0.99), 101, 0, "the values miss the Bellman equation"),
        (stay_or_end(1, 0.99), np.nan, 0, "the values miss the Bellman equation"),
        (stay_or_end(1, 0.99), 100.0001, 0, "the values drift under the policy"),
        (stay_or_end(1, 0.99), 100, 1, "the policy is not greedy for the values"),
        (stay_or_end(0, 1), 1, 1, None),
        (stay_or_end(0, 1), 1, 0, "the policy loops without earning its value"),
    ],
)
def test_the_check(model, value, action, fault):
    assert answer_fault(model, np.array([value, 0.0]), np.array([action, -1])) == fault
