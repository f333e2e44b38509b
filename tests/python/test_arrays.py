import bellman
import numpy as np
import pytest
from pytest import approx
from quantecon.markov import DiscreteDP, backward_induction
from scipy import sparse

# pymdptoolbox's forest, whose state 0 is worth 74.6496 at discount 0.96.
FOREST_P = np.array([[[0.1, 0.9, 0], [0.1, 0, 0.9], [0.1, 0, 0.9]], [[1, 0, 0]] * 3])
FOREST_R = np.array([[0, 0], [0, 1], [4, 2]])


@pytest.fixture
def product(rng):
    """A DiscreteDP in product form, with a third of its actions ruled out."""
    R, Q = rng.normal(size=(12, 5)), rng.dirichlet(np.ones(12), (12, 5))
    R[:, 1:][rng.random((12, 4)) < 0.4] = -np.inf
    return DiscreteDP(R, Q, 0.95)


def assert_solves(solution, problem):
    expected = problem.solve("policy_iteration")
    assert solution.values == approx(expected.v, abs=1e-6)
    assert solution.policy.tolist() == expected.sigma.tolist()


def test_both_forms_of_a_discrete_dp(client, product):
    for problem in (product, product.to_sa_pair_form(), product.to_sa_pair_form(sparse=False)):
        assert_solves(client.solve(bellman.from_quantecon(problem)), product)


def test_a_given_beta_replaces_a_discrete_dps_own(client, product):
    solution = client.solve(bellman.from_quantecon(product, beta=0.5))
    assert_solves(solution, DiscreteDP(product.R, product.Q, 0.5))


def test_the_row_of_an_unavailable_action_is_not_read(client, product):
    Q = np.asfortranarray(np.where(np.isinf(product.R)[..., None], np.nan, product.Q))
    assert_solves(client.solve(bellman.from_quantecon(product.R, Q, 0.95)), product)


def test_unsorted_pairs_with_gaps_keep_the_callers_actions_and_reward_order(client, product, rng):
    pairs = product.to_sa_pair_form()
    order = rng.permutation(len(pairs.R))
    rest = (pairs.Q[order], 0.95, pairs.s_indices[order], 10 * pairs.a_indices[order] + 3)
    session = client.create(bellman.from_quantecon(pairs.R[order], *rest))
    assert_solves(session.solve(), DiscreteDP(pairs.R[order], *rest))
    rewards = rng.normal(size=len(order))
    session.edit(rewards=rewards)
    assert_solves(session.solve(), DiscreteDP(rewards, *rest))


def test_new_rewards_in_product_form(client, product):
    session = client.create(bellman.from_quantecon(product))
    rewards = np.where(np.isinf(product.R), -np.inf, -product.R)
    session.edit(rewards=rewards)
    assert_solves(session.solve(), DiscreteDP(rewards, product.Q, 0.95))
    with pytest.raises(ValueError, match=r"shape \(5, 12\), but must be \(12, 5\)"):
        session.edit(rewards=rewards.T)


def test_methods_horizon_and_shares_agree_with_quantecon(client, product, rng):
    session = client.create(bellman.from_quantecon(product))
    first = np.zeros(12, int)
    assert_solves(session.value_iterate(), product)
    assert_solves(session.policy_iterate(first), product)
    assert session.shares() == approx(product.solve().mc.stationary_distributions[0], abs=1e-6)
    for method in (None, "direct", "components", "sweeps"):
        values = session.evaluate(first, method=method).values
        assert values == approx(product.evaluate_policy(first), abs=1e-6)
    given = rng.normal(size=12)
    assert session.sweep(values=given).values == approx(product.bellman_operator(given))
    values, policies = backward_induction(product, 4, given)
    assert session.solve(horizon=4, final_values=given).values == approx(values[0])
    assert session.result(stage=3).policy.tolist() == policies[3].tolist()


def test_a_stochastic_policy_as_an_array(client):
    session = client.create(bellman.from_mdptoolbox(FOREST_P, FOREST_R, discount=0.9))
    mixed = np.array([[0.5, 0.5], [1, 0], [0.25, 0.75]])
    chain = np.einsum("sa,ast->st", mixed, FOREST_P)
    expected = np.linalg.solve(np.eye(3) - 0.9 * chain, (mixed * FOREST_R).sum(1))
    assert session.evaluate(mixed).values == approx(expected, abs=1e-6)


@pytest.mark.parametrize("P", [FOREST_P, [sparse.csr_matrix(p) for p in FOREST_P]])
@pytest.mark.parametrize(
    "R",
    [
        FOREST_R,
        FOREST_R.tolist(),
        list(FOREST_R.T),
        sparse.csr_matrix(FOREST_R),
        FOREST_R.T[:, :, None].repeat(3, 2),
        [sparse.coo_array(np.outer(r, [1, 1, 1])) for r in FOREST_R.T],
    ],
)
def test_every_toolbox_form(client, P, R):
    solution = client.solve(bellman.from_mdptoolbox(P, R, discount=0.96))
    assert solution.values[0] == approx(74.6496, abs=5e-5)


def test_toolbox_rewards_by_state(client):
    R = np.array([1.0, -2, 3])
    problem = DiscreteDP(np.outer(R, [1, 1]), FOREST_P.transpose(1, 0, 2), 0.9)
    assert_solves(client.solve(bellman.from_mdptoolbox(FOREST_P, R), discount=0.9), problem)


def random_rows(rng, counts, outcomes):
    shape = (counts.sum(), outcomes)
    prob, target = rng.dirichlet(np.ones(outcomes), shape[0]), rng.integers(len(counts), size=shape)
    moves = sparse.csr_matrix(
        (prob.ravel(), target.ravel(), np.arange(shape[0] + 1) * outcomes), (shape[0], len(counts))
    )
    return np.append(0, counts.cumsum()), moves, rng.normal(size=shape[0])


@pytest.mark.parametrize(
    ("counts", "outcomes"),
    [([3] * 150_000, 3), ([1, 300_000, 2], 2), ([1, 1], 500_000)],
    ids=["many states", "one wide state", "long rows"],
)
def test_models_of_many_messages(client, rng, counts, outcomes):
    state_ptr, moves, rewards = random_rows(rng, np.array(counts), outcomes)
    values = client.solve(bellman.from_rows(state_ptr, moves, rewards, discount=0.5)).values
    backed_up = np.maximum.reduceat(rewards + 0.5 * (moves @ values), state_ptr[:-1])
    assert np.abs(backed_up - values).max() < 2e-6


def test_blocks_make_the_same_model_as_rows(client, rng):
    state_ptr, moves, rewards = random_rows(rng, np.full(30, 2), 4)
    blocks = ((state_ptr[:11], moves[at : at + 20], rewards[at : at + 20]) for at in (0, 20, 40))
    whole = client.solve(bellman.from_rows(state_ptr, moves, rewards, discount=0.9))
    streamed = client.solve(bellman.from_blocks(30, blocks, discount=0.9))
    assert streamed.values == approx(whole.values, abs=2e-6)


def test_a_generators_exception_reaches_the_caller_and_creates_nothing(client):
    def blocks():
        yield [0, 1], [[1.0]], [0]
        raise KeyError("mine")

    with pytest.raises(KeyError, match="mine"):
        client.create(bellman.from_blocks(1, blocks(), discount=0.9))
    assert client.sessions() == []


def test_terminal_values_start_and_labels(client):
    model = bellman.from_rows(
        [0, 2, 2, 2],
        [[0, 1, 0], [0, 0.25, 0.75]],
        [-1, -1],
        discount=0.9,
        terminal_values={1: 10},
        start=[1, 0, 0],
        labels={"by number": [2], "by mask": np.array([False, False, True])},
    )
    session = client.create(model)
    solution = session.solve()
    assert (solution.start_value, solution.policy.tolist()) == (approx(8), [0, -1, -1])
    for label in ("by number", "by mask"):
        assert session.solve(reach=label).values == approx([0.75, 0, 1], abs=1e-6)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: bellman.from_quantecon(FOREST_R, FOREST_P), r"Q has shape \(2, 3, 3\)"),
        (lambda: bellman.from_mdptoolbox(FOREST_P, FOREST_R.T), r"R has shape \(2, 3\)"),
        (
            lambda: bellman.from_mdptoolbox([np.eye(2)] * 2, [[1, 2], [3, 4]]),
            "by state or by action",
        ),
        (lambda: bellman.from_quantecon([1], [[1]], 0.9, [2**32], [0]), "not 4294967296"),
        (lambda: bellman.from_quantecon([1], [[1]], 0.9, [0], [0.5]), "not 0.5"),
        (lambda: bellman.from_quantecon([1], [[1]], 0.9, [1], [0]), "Q has 1 columns"),
        (lambda: bellman.from_rows([0, 2], [[1]], [1]), "state_ptr must rise"),
        (lambda: bellman.from_rows([0, 1], [[1]], [1, 2]), r"rewards has shape \(2,\)"),
    ],
)
def test_arrays_that_do_not_fit_are_named(make, message):
    with pytest.raises(ValueError, match=message):
        make()
