"""Bradley–Terry worths: system i is preferred to j with probability wi / (wi + wj)."""

import numpy as np
import pandas as pd
from scipy import special

from evalapp.stats.clustered import Floats

_FEWEST_SYSTEMS = 3


def bradley_terry(answers: pd.DataFrame, lead_of_a: pd.Series) -> tuple[pd.DataFrame, list[str]]:
    """The worths, best first and summing to 1, and any notes. A tie is half a win for each."""
    codes, systems = pd.factorize(pd.concat([answers["system_a"], answers["system_b"]]), sort=True)
    none = pd.DataFrame(columns=["system", "worth"])
    if len(systems) < _FEWEST_SYSTEMS:
        return none, []
    from scipy.sparse.csgraph import connected_components  # slow to import, as is `optimize`

    a, b = codes.reshape(2, -1)
    won = (np.sign(lead_of_a.to_numpy(float)) + 1) / 2
    wins = np.zeros((len(systems), len(systems)))
    np.add.at(wins, (a, b), won)
    np.add.at(wins, (b, a), 1 - won)
    if connected_components(wins, connection="weak")[0] > 1:
        return none, ["There are no worths, since no chain of comparisons links all the systems."]
    notes = []
    if connected_components(wins, connection="strong")[0] > 1:
        wins += 0.5 * (wins + wins.T > 0)
        notes.append(
            "Some systems never won, or never lost, against the rest, so the worths count one "
            "more tie in each comparison."
        )
    worths = pd.DataFrame({"system": systems, "worth": special.softmax(_log_worths(wins))})
    return worths.sort_values("worth", ascending=False, ignore_index=True), notes


def _log_worths(wins: Floats) -> Floats:
    from scipy import optimize

    def cost(log_worth: Floats) -> tuple[float, Floats]:
        lead = log_worth[:, None] - log_worth
        upsets = wins * special.expit(-lead)
        return -(wins * special.log_expit(lead)).sum(), upsets.sum(axis=0) - upsets.sum(axis=1)

    exact = {"ftol": 1e-15, "gtol": 1e-9}
    return optimize.minimize(
        cost, np.zeros(len(wins)), jac=True, method="L-BFGS-B", options=exact
    ).x
