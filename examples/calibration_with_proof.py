"""A thermistor's calibration curve with error bars, and a checked proof that it is the best."""

from pathlib import Path

import pandas as pd

import gota

table = pd.read_csv(Path(__file__).with_name("thermistor.csv"))
X, y = table[["volts"]], table["celsius"]

model = gota.GlobalMLPRegressor((3,), alpha=1e-3, gap=0.01).fit(X, y, proof="thermistor.proof")
(celsius,), (std,) = model.predict([[1.65]], return_std=True)
print(f"1.65 V is {celsius:.2f} +- {2 * std:.2f} degrees Celsius.")

# Anyone who has the table and the file can do this part, without trusting the search.
certificate = gota.verify("thermistor.proof", X, y)
print(f"Checked over {certificate.domain}: within {certificate.gap:.2%} of the global minimum.")
