import io

import bellman
import grpc
import numpy as np
import pandas as pd
import pytest
from pytest import approx

MACHINE = """state,action,next_state,probability,reward
worn,run,worn,0.5,4
new,run,new,0.5,10
worn,run,scrap,0.5,4
new,run,worn,0.5,10
worn,mend,new,1,-3
"""

pytestmark = pytest.mark.filterwarnings("ignore:episodes end for free")


def table(text):
    return pd.read_csv(io.StringIO(text))


@pytest.fixture
def machine(client):
    """At discount 1/2, running everywhere: worn = 4 + worn/4, and new = 10 + (new + worn)/4."""
    return client.create(bellman.from_table(table(MACHINE), discount=0.5), "machine")


@pytest.fixture
def stock(client):
    """Stock 0 to 3. An order costs 3, a unit bought or left 1, and a lost sale 8."""
    rows = [
        (have, order, max(have + order - asked, 0), chance, cost)
        for have in (3, 2, 1, 0)
        for order in range(4 - have)
        for asked, chance in enumerate([0.25, 0.5, 0.25])
        for left in [have + order - asked]
        for cost in [3 * (order > 0) + order + max(left, -8 * left)]
    ]
    return client.create(
        bellman.from_table(pd.DataFrame(rows, columns=["From", "action", "TO", " p", "Cost"]))
    )


def test_a_cost_table_answers_in_the_callers_order_and_types(stock):
    solution = stock.solve(discount=0.95)
    assert solution.states.tolist() == [3, 2, 1, 0]
    assert solution.values == approx([69.5388, 70.6494, 73.5363, 75.5388], abs=5e-5)
    assert solution.policy.tolist() == [0, 0, 0, 3]
    assert stock.query(0).action == 3
    assert stock.shares(discount=0.95) == approx(np.array([9, 24, 28, 27]) / 88, abs=1e-6)


def test_a_series_goes_by_its_index_and_not_by_position(stock):
    worth = pd.Series([0, 10, 20, 30])
    # At stock 3 nothing is ordered, and 2 are left on average, each costing 1 and then 10.
    assert stock.solve(horizon=1, final_values=worth).values[0] == approx(22)
    assert stock.sweep(values=worth, discount=1).values[0] == approx(22)
    stock.edit(rewards=pd.Series({(3, 0): 5.0}))
    assert stock.solve(discount=0).values[0] == approx(5)


def test_the_long_run_average(stock):
    solution = stock.solve(average=True)
    assert solution.values == approx([321 / 88] * 4, abs=1e-6)
    assert solution.biases[3] - solution.biases[0] == approx(6, abs=1e-4)  # the cost of the order


def test_a_policy_in_each_form(machine):
    running = machine.solve()
    assert running.states.tolist() == ["worn", "new", "scrap"]
    assert running.policy.tolist() == ["run", "run", None]
    for policy in (
        running,
        running.policy,
        {"worn": "run"},
        pd.Series({"new": "run", "worn": "run"}),
    ):
        assert machine.evaluate(policy).values == approx([16 / 3, 136 / 9, 0], abs=1e-6)
    # worn = (4 + worn/4)/2 + (-3 + new/2)/2
    mixed = machine.evaluate({"worn": {"run": 0.5, "mend": 0.5}})
    assert mixed.values == approx([92 / 19, 284 / 19, 0], abs=1e-6)


def test_runner_up_and_ties(machine):
    solution = machine.solve(runner_up=True, ties=True)
    assert solution.runner_up.tolist() == ["mend", None, None]
    assert solution.gaps[:2] == approx([16 / 3 - (68 / 9 - 3), np.inf], abs=1e-5)
    assert solution.ties == [["run"], ["run"], []]


def test_edits_by_name(machine):
    machine.edit(set_choices={("worn", "sell"): [(1, "scrap", 7)]}, terminal_values={"scrap": 2})
    solution = machine.solve()
    assert (solution.policy[0], solution.values[0]) == ("sell", approx(8, abs=1e-6))
    machine.edit(rewards={("worn", "sell"): 9})
    assert machine.solve().values[0] == approx(10, abs=1e-6)
    machine.edit(remove_choices=[("worn", "sell")], discount=0)
    assert machine.solve().values == approx([4, 10, 2])


def test_another_client_sees_the_names(client, machine):
    machine.solve()
    found = client.session("machine").result()
    assert dict(zip(found.states, found.policy, strict=True)) == {
        "worn": "run",
        "new": "run",
        "scrap": None,
    }


def test_numbers_and_text_name_the_same_state(client):
    chain = table("state,next_state,probability,reward\n1,2,1,5\n2,end,1,7\n")
    for states in (chain.state, chain.state.astype(float), chain.state.astype("category")):
        solution = client.solve(
            bellman.from_table(chain.assign(state=states), start={2: 1}), discount=1
        )
        assert solution.states.tolist() == [1, 2, "end"]
        assert (*solution.values, solution.start_value) == approx([12, 7, 0, 7], abs=1e-6)


def test_terminated_ends_the_episode(client):
    loop = table("state,next_state,probability,reward,done\nA,A,0.5,1,False\nA,A,0.5,1,True\n")
    assert client.solve(bellman.from_table(loop), discount=1).values == approx([2], abs=1e-6)


def test_a_fault_carries_the_servers_message(client):
    short = table(MACHINE.replace("scrap,0.5", "scrap,0.375"))
    with pytest.raises(bellman.Error, match=r"worn.*run.*0\.875") as fault:
        client.create(bellman.from_table(short))
    assert fault.value.code == grpc.StatusCode.INVALID_ARGUMENT
    assert client.solve(bellman.from_table(short, normalize=True), discount=0).values[0] == approx(
        4
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("state,next_state\nA,A\n", "no column is called 'probability'"),
        ("state,to,p\nA,A,1\nB,,1\n", "row 1 has no 'to'"),
        ("state,to,p\nA, A,1\n", "'A' and ' A' differ only in spaces"),
        ("state,to,p\nA,A,most\n", "'p' must hold numbers.*most"),
        ("state,to,p,reward,cost\nA,A,1,1,1\n", "'reward' and 'cost' both"),
    ],
)
def test_a_table_that_does_not_fit_is_named(text, message):
    with pytest.raises(ValueError, match=message):
        bellman.from_table(table(text))


@pytest.mark.filterwarnings("error")
def test_a_next_state_that_may_be_misspelt_is_named():
    frame = table(MACHINE)
    with pytest.warns(UserWarning, match="such as 'scrap'"):
        bellman.from_table(frame)
    bellman.from_table(frame.assign(terminated=frame.next_state == "scrap"))
