"""Public files as their authors saved them, against the readings that their sources document."""

import numpy as np
import pytest
from support import data_file

from gota.errors import InputError
from gota.io.reading import ReadOptions, read_table
from gota.tables.cells import Cells
from gota.tables.names import select
from gota.tables.training import prepare

RAW_INPUTS = "Culmen Length (mm),Culmen Depth (mm),Flipper Length (mm),Species,Sex"
AIR_INPUTS = "PT08.S1(CO),PT08.S2(NMHC),PT08.S3(NOx),PT08.S4(NO2),PT08.S5(O3),T,RH,AH"


@pytest.mark.parametrize(
    ("name", "columns", "target", "mean", "inputs", "used", "complete"),
    [
        ("winequality-red.csv", 12, "quality", 5.26, "", 11, 200),
        ("auto-mpg.data", 9, "1", 19.7875, "", 7, 198),
        ("AirQualityUCI.csv", 15, "CO(GT)", 2.7461, AIR_INPUTS, 8, 191),
        ("abalone.csv", 9, "9", 10.735, "", 8, 200),
        ("penguins.csv", 8, "body_mass_g", 4022.1106, "", 7, 193),
        ("penguins-raw.csv", 17, "Body Mass (g)", 4022.1106, RAW_INPUTS, 5, 193),
        ("unemp.csv", 4, "Value", 5.8385, "", 2, 200),
        ("maunaloa_c.dat", 5, "5", 316.9435, "", 2, 200),
        ("elnino.dat", 10, "NINO1+2", 22.8187, "YR,MON", 2, 200),
        ("ENB2012_data.xlsx", 10, "Y1,Y2", 19.1494, "", 8, 200),
    ],
)
def test_messy_file(name, columns, target, mean, inputs, used, complete):
    na = ("-200",) if name.startswith("Air") else ()
    table = read_table(data_file(f"messy/{name}"), ReadOptions(na=na))
    assert table.frame.shape == (200, columns)
    first_target = select([target], table.names, name)[0]
    assert np.nanmean(Cells(table, first_target).numbers) == pytest.approx(mean, abs=1e-4)
    data = prepare(table, targets=[target], inputs=[inputs])
    assert (len(data.X), len(data.encoding.columns), data.task) == (complete, used, "regression")


def test_an_undeclared_code_for_missing_values_stops_the_fit():
    with pytest.raises(InputError, match="--na=-200"):
        prepare(read_table(data_file("messy/AirQualityUCI.csv")), targets=["CO(GT)"])


@pytest.mark.parametrize(
    ("name", "shape", "classes"),
    [
        ("fann/xor.data", (4, 2), 2),
        ("fann/parity8.train", (256, 8), 2),
        ("proben1/glass1.dt", (214, 9), 6),
        ("proben1/building1.dt", (4208, 14), 0),
    ],
)
def test_example_file(name, shape, classes):
    data = prepare(read_table(data_file(name)))
    assert (data.X.shape, len(data.classes)) == (shape, classes)


def test_nist_header_is_found_below_its_banner():
    table = read_table(data_file("nist/Rat42.dat"))
    assert (table.names, len(table.frame)) == (["y", "x"], 9)
