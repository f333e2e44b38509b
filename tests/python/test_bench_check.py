"""The benchmark's check must catch the ways in which an answer can be wrong."""

import numpy as np
import pytest

from tests.bench.check import answer_fault, gain_fault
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


@pytest.mark.parametrize(
    ("gain", "action", "fault"),
    [(2, 1, None), (2, 0, "the policy does not earn the gain"), (1, 0, "a policy may gain more")],
)
def test_the_check_of_a_gain(gain, action, fault):
    two_loops = assemble(np.zeros((1, 2, 1), int), 1.0, [1, 2], 1)
    assert gain_fault(two_loops, np.array([gain]), np.zeros(1), np.array([action])) == fault
