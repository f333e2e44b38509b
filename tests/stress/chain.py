"""A model that is easy to check from outside: each state has one action and one next state."""

from dataclasses import dataclass

import numpy as np
from bellman.v1 import model_pb2 as model
from bellman.v1 import results_pb2 as results
from bellman.v1 import service_pb2 as service

DISCOUNT = 0.5
NUMBERS = results.Output(view=results.VIEW_NUMBERS)
CHUNK = 60_000


@dataclass(frozen=True, eq=False)
class Chain:
    next: np.ndarray
    reward: np.ndarray

    @staticmethod
    def random(rng, size):
        return Chain(rng.integers(size, size=size), rng.uniform(-1, 1, size))

    def __len__(self):
        return len(self.next)

    def backup(self, values):
        return self.reward + DISCOUNT * values[self.next]

    def is_solved_by(self, events):
        """Whether a streamed answer is within its own bound of the true values."""
        truth = self.reward
        for _ in range(60):
            truth = self.backup(truth)
        found, result = values_in(events), events[-1].result
        return (
            result.converged
            and len(found) == len(self)
            and np.abs(found - truth).max() <= result.error_bound + 1e-14
        )

    def transition(self, state):
        return model.Transition(
            state=str(state),
            action="0",
            next_state=str(self.next[state]),
            probability=1,
            reward=self.reward[state],
        )

    def create(self, session):
        whole = model.Model(
            criterion=model.Criterion(discount=DISCOUNT),
            states=[model.State(name=str(state)) for state in range(len(self))],
            transitions=[self.transition(state) for state in range(len(self))],
        )
        return service.CreateSessionRequest(session=session, model=whole)

    def upload(self, session):
        part = service.UploadSessionRequest
        criterion = model.Criterion(discount=DISCOUNT)
        header = model.UploadHeader(criterion=criterion, state_count=len(self))
        parts = [part(start=service.UploadStart(session=session, header=header))]
        for first in range(0, len(self), CHUNK):
            next_states = self.next[first : first + CHUNK].tolist()
            ones = [1] * len(next_states)
            chunk = model.ChoiceChunk(
                choice_counts=ones,
                outcome_counts=ones,
                choice_rewards=self.reward[first : first + CHUNK].tolist(),
                next_states=next_states,
                probabilities=ones,
            )
            parts.append(part(choices=chunk))
        return [*parts, part(complete=True)]

    def random_edit(self, rng):
        """Returns an edit, and the chain that it makes."""
        after = Chain(self.next.copy(), self.reward.copy())
        if rng.random() < 0.2:
            after.reward[:] = rng.uniform(-1, 1, len(self))
            return model.ModelEdit(all_rewards=after.reward.tolist()), after
        states = np.unique(rng.integers(len(self), size=3))
        after.next[states] = rng.integers(len(self), size=len(states))
        after.reward[states] = rng.uniform(-1, 1, len(states))
        return model.ModelEdit(set_choices=[after.transition(state) for state in states]), after


def values_in(events):
    return np.concatenate([np.array(event.states.values) for event in events])
