import numpy as np
import pytest

from tests.support import lid_signal, write_table

RATE_HZ = 50
BLINKS = [(start_s, 0.1, 0.04, 0.2) for start_s in range(2, 180, 5)]
CLOSURES = [(34.0, 0.2, 2.0, 0.4), (129.0, 0.2, 1.5, 0.4)]


def write_drive(path, start_s=0.0, end_s=180.0, zero_s=0.0, closures=CLOSURES):
    """A made-up table, or a piece of it whose times count from `zero_s`."""
    time_s = np.arange(round(start_s * RATE_HZ), round(end_s * RATE_HZ)) / RATE_HZ
    eye = 10 * lid_signal(time_s, sorted([*BLINKS, *closures]))
    return write_table(path, time_s=time_s - zero_s, eye=eye)


@pytest.fixture(scope="session")
def drive(tmp_path_factory):
    """Three minutes. Blinks are shut for 0.1 s, and the closures for 2.12 and 1.62 s."""
    return write_drive(tmp_path_factory.mktemp("parts") / "drive.csv")
