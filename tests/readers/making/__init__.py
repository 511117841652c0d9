"""Writers for every format, so that the tests need no recording. Each stores `COUNTS` by default."""

# ruff: noqa: F403, F405
from tests.readers.making.arrays import *
from tests.readers.making.exam import *
from tests.readers.making.waveforms import *
from tests.readers.making.xml import *

WRITERS = [wfdb, dicom, muse, cardiosoft, philips, aecg, schiller, scp, edf, npz, table]
