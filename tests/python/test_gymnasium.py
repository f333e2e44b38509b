import bellman
import gymnasium
import numpy as np
import pytest
from pytest import approx

CASES = [("Taxi-v4", 6.3275), ("CliffWalking-v1", -12.2479), ("FrozenLake-v1", 0.542026)]


def play(env, policy_at, discount, episodes):
    """The mean return in the real environment, and its standard error."""
    returns = np.zeros(episodes)
    for episode in range(episodes):
        state, _ = env.reset(seed=episode)
        step, over = 0, False
        while not over:
            state, reward, ended, cut_off, _ = env.step(policy_at(step)[state])
            returns[episode] += discount**step * reward
            step, over = step + 1, ended or cut_off
    return returns.mean(), returns.std() / episodes**0.5


@pytest.mark.parametrize(("name", "value"), CASES)
def test_the_policy_earns_the_known_value_in_the_real_environment(client, name, value):
    env = gymnasium.make(name, max_episode_steps=5000)
    solution = client.solve(bellman.from_gymnasium(env), discount=0.99)
    assert solution.start_value == approx(value, abs=5e-5)
    assert env.unwrapped.initial_state_distrib @ solution.values == approx(value, abs=5e-5)
    mean, error = play(env, lambda _: solution.policy, 0.99, 600)
    assert mean == approx(value, abs=4 * error + 5e-5)


def test_frozen_lake_takes_three_lines():
    model = bellman.from_gymnasium(gymnasium.make("FrozenLake-v1"))
    assert bellman.solve(model, discount=1).values[0] == approx(14 / 17, abs=1e-6)


def test_a_horizon_gives_a_policy_for_each_stage_of_the_step_limit(client):
    env = gymnasium.make("FrozenLake-v1")
    session = client.create(bellman.from_gymnasium(env))
    assert session.solve(horizon=100).start_value == approx(0.744190, abs=1e-6)
    stages = [session.result(stage=stage).policy for stage in range(100)]
    mean, error = play(env, stages.__getitem__, 1, 600)
    assert mean == approx(0.744190, abs=4 * error)


def test_an_environment_that_its_table_does_not_describe_is_refused():
    doubled = gymnasium.wrappers.TransformReward(gymnasium.make("FrozenLake-v1"), lambda r: 2 * r)
    with pytest.raises(ValueError, match="what TransformReward changes"):
        bellman.from_gymnasium(gymnasium.wrappers.TimeLimit(doubled, 5))
    with pytest.raises(ValueError, match="BlackjackEnv has no table P"):
        bellman.from_gymnasium(gymnasium.make("Blackjack-v1"))
