"""How much does a household save against a fall in income, as it grows more averse to risk?

    pip install ./client/python
    BELLMAN_BIN=build/bin python examples/savings.py

A state is this year's assets and income, and an action is next year's assets. The model is sent
once. Each further solve sends new rewards only, and starts from the last solution.
"""

import bellman
import numpy as np
from scipy import sparse

INTEREST, DISCOUNT = 0.02, 0.96
ASSETS = np.linspace(0, 15, 200)
INCOMES = np.array([0.4, 1.0, 1.6])
INCOME_CHAIN = np.array([[0.7, 0.25, 0.05], [0.1, 0.8, 0.1], [0.05, 0.25, 0.7]])

# Every pair of a state and an action that leaves something to consume.
cash = np.add.outer((1 + INTEREST) * ASSETS, INCOMES).ravel()
state, action = np.nonzero(cash[:, None] > ASSETS)
consumption = cash[state] - ASSETS[action]

# Next year's state depends on the assets chosen and on this year's income.
after_choosing = sparse.csr_array(sparse.kron(sparse.eye(len(ASSETS)), INCOME_CHAIN))
transitions = after_choosing[action * len(INCOMES) + state % len(INCOMES)]

model = bellman.from_quantecon(np.log(consumption), transitions, DISCOUNT, state, action)

print("risk aversion  mean assets  share with none")
with bellman.local() as client:
    session = client.create(model)
    for aversion in (1.5, 2, 3, 5):
        session.edit(rewards=consumption ** (1 - aversion) / (1 - aversion))
        session.solve()
        by_assets = session.shares().reshape(len(ASSETS), len(INCOMES)).sum(axis=1)
        print(f"{aversion:13}  {by_assets @ ASSETS:11.3f}  {by_assets[0]:15.2%}")
