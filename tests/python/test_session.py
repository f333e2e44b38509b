import bellman
import grpc
import numpy as np
import pytest
from pytest import approx

UP, RIGHT, DOWN, LEFT = range(4)
VALUES = [
    [0.8115582, 0.8678082, 0.9178082, 1],
    [0.7615582, np.nan, 0.6602740, -1],
    [0.7053082, 0.6553082, 0.6114155, 0.3879249],
]
POLICY = [[RIGHT, RIGHT, RIGHT, -1], [UP, -1, UP, -1], [UP, LEFT, LEFT, LEFT]]


def test_a_grids_arrays_have_a_place_for_every_cell(robot):
    solution = robot.solve()
    assert solution.values.reshape(3, 4) == approx(np.array(VALUES), abs=2e-6, nan_ok=True)
    assert solution.policy.reshape(3, 4).tolist() == POLICY
    assert solution.converged and solution.error_bound <= 1e-6
    assert robot.evaluate(solution).values == approx(solution.values, abs=2e-6, nan_ok=True)


def test_a_solution_is_a_policy_only_if_it_holds_all_of_it(client):
    # Waiting pays 1 a move and leaving pays 2, so the best policy leaves on the last move.
    with client.create(bellman.from_rows([0, 2, 2], [[1, 0], [0, 1]], [1, 2])) as session:
        staged = session.solve(horizon=3)
        mixed = session.evaluate({0: {0: 0.75, 1: 0.25}}, horizon=3)
        assert (staged.values[0], staged.action_is, mixed.action_is) == (4, "stage 0", "likeliest")
        for part in (staged, mixed):
            with pytest.raises(ValueError, match="only part of its policy"):
                session.evaluate(part, horizon=3)
        whole = session.evaluate(staged.policy, horizon=3)
        assert session.evaluate(whole, horizon=3).values[0] == approx(3)


def test_the_textbook_methods(robot):
    assert robot.value_iterate(stop_on_change=0.001).details.iterations == 19
    all_right = np.where(np.ravel(POLICY) < 0, -1, RIGHT)
    rounds = robot.policy_iterate(all_right).details.history
    assert [entry.changed_actions for entry in rounds] == [5, 2, 1, 0]
    update = robot.sweep(states=[(2, 0)], reset=True)
    assert update.q_values[2] == approx({"up": 0.06, "right": 0.76, "down": 0.06, "left": -0.04})


def test_until_counts_the_cost_of_arriving(client):
    model = bellman.from_rows([0, 2, 2], [[1, 0], [0, 1]], [0, 3], minimize=True)
    assert client.solve(model, discount=1).values[0] == approx(0, abs=1e-6)
    assert client.solve(model, until="terminal").values[0] == approx(3, abs=1e-6)


def test_simulation_is_seeded_and_agrees_with_the_value(robot):
    robot.solve()
    played = robot.simulate(episodes=5000, seed=3, trajectories=2)
    assert played.mean == approx(VALUES[2][0], abs=4 * played.standard_error)
    assert played.mean_estimates_value and played.truncated == 0
    assert robot.simulate(episodes=5000, seed=3, threads=1).mean == played.mean
    assert len(played.trajectories) == 2
    path = played.trajectories[0]
    assert (path.states[0], path.actions[0]) == (8, "up")
    ending = {3: 1, 7: -1}[path.states[-1]]
    assert path.running_returns[-1] == approx(ending - 0.04 * len(path.actions))


def test_analysis_explains_a_state(robot):
    analysis = robot.analyze(explain=(0, 2))
    assert analysis.ends
    assert analysis.explanation.value == approx(VALUES[2][0], abs=2e-6)


def test_edit_query_and_replan_leave_a_fork_alone(robot):
    robot.solve(fetch=False)
    fork = robot.fork("what-if")
    assert robot.edit(block=[(0, 1)], expected_revision=1) == 2
    assert robot.query((0, 2)).stale
    replanned = robot.solve()
    assert 8 in replanned.changed_states
    start, goal = robot.query_many([8, (3, 0)])
    assert (start.state, start.action, start.revision, start.stale) == (8, "right", 2, False)
    assert start.q_values["right"] == approx(replanned.values[8], abs=2e-6)
    assert (goal.value, goal.action) == (1, None)
    assert fork.query(8).action == "up"

    with pytest.raises(bellman.Error) as fault:
        robot.edit(free=[(0, 1)], expected_revision=1)
    assert fault.value.code == grpc.StatusCode.ABORTED
    robot.edit(free=[(0, 1)], slip=0, step_reward=-0.1, goal=(0, 0))
    assert robot.solve().values[8] == approx(0.8, abs=1e-6)


def test_a_limit_warns_and_gives_the_bound_so_far(robot):
    with pytest.warns(bellman.NotConvergedWarning, match="ITERATION_LIMIT"):
        early = robot.value_iterate(discount=0.9, max_iterations=2)
    assert not early.converged
    assert np.nanmax(np.abs(early.values - robot.solve(discount=0.9).values)) <= early.error_bound


def test_sessions_are_listed_over_many_pages_and_deleted_on_leaving(client, robot):
    names = [robot.fork(f"copy-{n:03}").name for n in range(101)]
    with robot:
        assert robot.describe().model.wall_count == 1
    assert [session.name for session in client.sessions()] == names
    with pytest.raises(bellman.Error) as fault:
        robot.solve()
    assert fault.value.code == grpc.StatusCode.NOT_FOUND


def test_one_cell_is_not_taken_for_a_list_of_two(robot):
    with pytest.raises(TypeError, match=r"block takes a list: \(0, 1\)"):
        robot.edit(block=(0, 1))
    with pytest.raises(TypeError, match="takes a list: '10'"):
        robot.query_many("10")


def test_a_misspelt_option_is_refused(robot):
    with pytest.raises(TypeError, match="gamma"):
        robot.solve(gamma=0.5)
    with pytest.raises(TypeError, match="reward"):
        robot.edit(reward=[1])
    with pytest.raises(TypeError, match="minimise"):
        bellman.from_rows([0, 1], [[1]], [1], minimise=True)
