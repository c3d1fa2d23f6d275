"""The choice of s: its quality and time, and the cost of turning exemplars into clusters."""

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits, load_iris

from benchmarks.harness import DATA


def standardised(table):
    spreads = table.std(axis=0)
    return (table - table.mean(axis=0)) / np.where(spreads > 0, spreads, 1)


def public_set(name):
    if name in ("iris", "digits"):
        return {"iris": load_iris, "digits": load_digits}[name](return_X_y=True)
    if name == "blobs50":
        rng = np.random.default_rng(0)
        labels = rng.integers(10, size=2000)
        return rng.uniform(size=(10, 50))[labels] + rng.normal(0, 0.15, (2000, 50)), labels
    if name == "penguins":
        frame = pd.read_csv(DATA / "real" / "penguins.csv").dropna()
        return frame.iloc[:, 2:6].to_numpy(), pd.factorize(frame["species"])[0]
    frame = pd.read_csv(DATA / "tables" / f"{name}.csv")
    return frame.iloc[:, :-1].to_numpy(float), frame["label"].to_numpy()
