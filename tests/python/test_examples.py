import re
import runpy

import numpy as np
from pytest import approx
from quantecon.markov import DiscreteDP

from tests.python.serving import ROOT


def test_the_manual_prints_what_it_says(capsys):
    page = (ROOT / "docs" / "python.md").read_text()
    code = "".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL))
    exec(code, {})
    promised = re.findall(r"print\(.*\)  # (.*)", code)
    assert promised
    for printed, promise in zip(capsys.readouterr().out.split(), promised, strict=True):
        assert printed == promise or float(printed) == approx(float(promise), abs=2e-6)


def test_the_savings_example_agrees_with_quantecon(capsys):
    made = runpy.run_path(str(ROOT / "examples" / "savings.py"))
    aversion, mean_assets, _ = capsys.readouterr().out.splitlines()[2].split()
    assert aversion == "2"
    rest = (made[name] for name in ("transitions", "DISCOUNT", "state", "action"))
    chain = DiscreteDP(-1 / made["consumption"], *rest).solve().mc
    expected = chain.stationary_distributions[0] @ np.repeat(made["ASSETS"], 3)
    assert float(mean_assets) == approx(expected, abs=1e-3)
