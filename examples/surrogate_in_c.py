"""The smallest surrogate of a pipe's friction factor with a given error, written as C."""

from pathlib import Path

import pandas as pd

from gota import GlobalMLPRegressor

table = pd.read_csv(Path(__file__).with_name("pipe_friction.csv"))
X, y = table.drop(columns="friction_factor"), table["friction_factor"]

path = GlobalMLPRegressor(effort=0.1).size_path(X, y, max_rmse=3e-4)
for size in path.sizes:
    print(f"{size.width} units: RMSE {size.train_error:.2g}, {size.verdict}")

Path("friction.c").write_text(path.best.to_c("friction", precision="float"), encoding="utf-8")
print("Wrote friction.c, which defines friction_predict(input, output).")
