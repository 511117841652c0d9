"""CSV as people save it equals the clean file."""

import numpy as np
import pytest

import lynx
from lynx import LEADS
from lynx.readers import MissingDetails, limits
from tests.readers import making
from tests.readers.making import FS, PATIENT, assert_holds, refusal, table, table_rows

MV = making.MV[:, :500]
HEADER, *SAMPLES = ROWS = table_rows(MV)
BARE = [row[1:] for row in SAMPLES]
NUMBERED = list(enumerate(BARE))
UNITS = HEADER[1:]


def each_cell(change, rows=ROWS):
    return [[change(cell) for cell in row] for row in rows]


def with_times(title, text):
    return [[title, *UNITS], *([text(number / FS), *row] for number, row in NUMBERED)]


def microvolts(text, header):
    return [["t", *header], *([row[0], *(text(round(1000 * float(v))) for v in row[1:])] for row in SAMPLES)]


COMMAS = each_cell(lambda cell: cell.replace(".", ","))
MICRO = [f"{lead} [µV]" for lead in LEADS]
FORMS = {
    "semicolons and decimal commas": {"rows": COMMAS, "delimiter": ";"},
    "tabs and decimal commas": {"rows": COMMAS, "delimiter": "\t"},
    "spaces and decimal commas": {"rows": COMMAS, "delimiter": "  "},
    "quoted decimal commas": {"rows": each_cell('"{}"'.format, COMMAS)},
    "spaces": {"rows": [["time", *(f"Lead {name}" for name in UNITS)], *SAMPLES], "delimiter": " "},
    "spaces after commas": {"rows": ROWS, "delimiter": ", "},
    "BOM and CRLF": {"rows": ROWS, "newline": "\r\n", "encoding": "utf-8-sig"},
    "CR": {"rows": ROWS, "newline": "\r"},
    "UTF-16": {"rows": ROWS, "delimiter": "\t", "encoding": "utf-16"},
    "Windows micro sign": {"rows": microvolts(str, MICRO), "encoding": "cp1252"},
    "a title in another code page": {"rows": [["Źródło: Łódź"], *ROWS], "encoding": "cp1250"},
    "a title in Japanese": {"rows": [["心電図、安静"], *ROWS], "encoding": "shift_jis"},
    "whole microvolts from the tenth second": {
        "rows": [
            ["Time (s)", *MICRO],
            *([f"{10 + k / FS:.3f}", *row[1:]] for k, row in enumerate(microvolts(str, MICRO)[1:])),
        ]
    },
    "ISO times": {"rows": with_times("datetime", lambda s: f"2020-03-04T10:00:{s:06.3f}")},
    "grouped thousands": {"rows": microvolts("{:,}".format, MICRO), "delimiter": "\t"},
    "titles": {"rows": [["sep=,"], [f"ECG of {PATIENT}; room 3"], ["ID", "42"], ["2020"], [], *ROWS]},
    "padded titles": {"rows": [["Export", *[""] * 12], ["Age", "61", *[""] * 11], [""] * 13, *ROWS]},
    "blank rows": {"rows": [HEADER, [], *SAMPLES[:99], [""] * 13, [" "], *SAMPLES[99:], [], []]},
    "footer": {"rows": [*ROWS, [], ["End of export"], ["Rows", "500"]]},
    "comments": {"rows": [["# " + HEADER[0], *UNITS], *SAMPLES[:99], ["# event"], *SAMPLES[99:]]},
    "margins": {"rows": [["", *row, ""] for row in ROWS]},
    "trailing separators": {"rows": [HEADER, *([*row, ""] for row in SAMPLES)]},
    "a row of dashes and units": {"rows": [HEADER, ["s", *["-"] * 12], *SAMPLES]},
    "wide brackets": {"rows": each_cell(lambda cell: cell.replace("(", "（").replace(")", "）"))},
    "lower case": {"rows": each_cell(str.lower)},
    "upper case": {"rows": each_cell(str.upper)},
    "minus signs": {"rows": each_cell(lambda cell: cell.replace("-", "−"))},
    "minus in brackets": {"rows": each_cell(lambda cell: f"({cell[1:]})" if cell[0] == "-" else cell)},
    "minus after": {"rows": each_cell(lambda cell: f"{cell[1:]}-" if cell[0] == "-" else cell)},
    "exponents": {"rows": [HEADER, *each_cell(lambda cell: f"{float(cell):.6E}", SAMPLES)]},
    "other column order": {"rows": [row[::-1] for row in ROWS]},
    "other columns": {
        "rows": [["Name", *HEADER, "Resp", "Note"], *([PATIENT, *row, "3", ""] for row in SAMPLES)]
    },
    "a note on one row": {"rows": [[*HEADER, "Note"], *SAMPLES[:9], [*SAMPLES[9], "cough"], *SAMPLES[10:]]},
    "pandas index": {"rows": [["", *HEADER], *([str(k), *row] for k, row in enumerate(SAMPLES))]},
    "R row names": {"rows": [HEADER, *([f'"{k}"', *row] for k, row in enumerate(SAMPLES, 1))]},
    "milliseconds": {"rows": with_times("time_ms", lambda s: f"{1000 * s:.0f}")},
    "times with their unit": {"rows": with_times("Time", lambda s: f"{1000 * s:.0f} ms")},
    "milliseconds unsaid": {"rows": with_times("Time", lambda s: f"{1000 * s + 7:.0f}")},
    "rounded seconds": {"rows": with_times("Zeit [s]", lambda s: f"{s:.2f}")},
    "time stamps": {
        "rows": with_times(
            "timestamp",
            lambda s: f"2020-03-04 10:{59 + s:06.3f}" if s < 1 else f"2020-03-04 11:{s - 1:06.3f}",
        )
    },
    "time stamps past midnight": {
        "rows": with_times("Time", lambda s: f"23:59:{59 + s:06.3f}" if s < 1 else f"00:00:{s - 1:06.3f}")
    },
    "PhysioNet": {
        "rows": [
            *each_cell("'{}'".format, [["Elapsed time", *LEADS], ["hh:mm:ss.mmm", *["mV"] * 12]]),
            *with_times("", lambda s: f"'0:{s:06.3f}'")[1:],
        ]
    },
    "rate and unit in titles": {
        "rows": [["Sampling rate (Hz)", "250"], ["Filter: 150 Hz"], ["Unit: mV"], LEADS, *BARE]
    },
    "titles with a row of values": {"rows": [["id", "fs"], ["123", "x"], *ROWS]},
    "rate in a column": {"rows": [["fs", *UNITS], *(["250", *row] for row in BARE)]},
    "leads in rows": {"rows": [["An ECG"], *zip(*ROWS, strict=True)]},
    "leads in rows with commas": {"rows": list(zip(*COMMAS, strict=True)), "delimiter": ";"},
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_equal_the_clean_file(tmp_path, form):
    assert_holds(lynx.read(table(tmp_path, **FORMS[form])), MV)


UNNAMED = {
    "no header": BARE,
    "pandas header": [[str(k) for k in range(12)], *BARE],
    "pandas header and index": [["", *map(str, range(12))], *([str(k), *row] for k, row in NUMBERED)],
    "R header": [[f"V{k + 1}" for k in range(12)], *BARE],
    "channel names": [[f"ch{k}" for k in range(12)], *BARE],
    "sample numbers called time": [
        ["time", *(f"ch{k}" for k in range(12))],
        *([str(k), *row] for k, row in NUMBERED),
    ],
    "in rows": list(zip(*BARE, strict=True)),
    "in rows by pandas": list(zip(*([str(k), *row] for k, row in NUMBERED), strict=True)),
    "GE": [["Median signal: 100 X 12"], *BARE[:100], ["Rhythm signal: 500 X 12"], [], *BARE],
}


@pytest.mark.parametrize("form", UNNAMED)
def test_unnamed_columns_are_asked_about(tmp_path, form):
    path = table(tmp_path, UNNAMED[form])
    with pytest.raises(MissingDetails) as caught:
        lynx.read(path)
    assert caught.value.missing == ("fs", "unit", "leads")
    assert_holds(lynx.read(path, fs=FS, unit="mV", leads="standard"), MV)


def test_empty_columns_are_missing_leads(tmp_path):
    path = table(tmp_path, [[*row[:6], *[""] * 6] for row in BARE])
    assert list(lynx.read(path, fs=FS, unit="mV", leads="standard").present) == [True] * 6 + [False] * 6


@pytest.mark.parametrize("blank", ["", "NaN", "#N/A", "NA"])
def test_a_blank_cell_is_a_lost_sample_not_a_zero(tmp_path, blank):
    expected = MV.copy()
    expected[11, 99] = np.nan
    assert_holds(lynx.read(table(tmp_path, [*ROWS[:100], [*ROWS[100][:-1], blank], *ROWS[101:]])), expected)


@pytest.mark.parametrize("fs", [128, 257, 360, 1000])
def test_rates_from_times_with_three_decimals(tmp_path, fs):
    assert lynx.read(table(tmp_path, with_times("t", lambda s: f"{s * FS / fs:.3f}"))).fs == fs


@pytest.mark.parametrize(
    ("rows", "says"),
    [
        (ROWS[:100] + ROWS[130:], "Line 101 breaks the even steps"),
        ([HEADER, *SAMPLES[::-1]], "breaks the even steps"),
        (ROWS + ROWS, "Line 502 interrupts the samples"),
        ([*ROWS[:5], ["page 2"], *ROWS[5:]], "Line 6 interrupts the samples"),
        ([*ROWS[:-5], ["page 2"], *ROWS[-5:]], "Line 497 interrupts the samples"),
        (
            [*ROWS[:100], [*ROWS[100][:3], PATIENT, *ROWS[100][4:]], *ROWS[101:]],
            "Line 101 has text where its value 4",
        ),
        ([*ROWS[:100], ROWS[100][:-2], *ROWS[101:]], "Line 101 has 11 values, not 13"),
        ([*ROWS[:-1], ROWS[-1][:5]], "cut short"),
        ([["Rhythm signal: 5000 X 12"], *BARE], "500 of 5,000 declared"),
        ([HEADER, *COMMAS[1:]], "13 names but the rows have 26 values"),
        ([["fs = 500 Hz"], *ROWS], "two sampling rates, 250 and 500 Hz"),
        ([["Time (s)", *LEADS], *SAMPLES], "does not state its unit;"),
        ([HEADER, ["#DIV/0!", *BARE[0]], *SAMPLES[1:]], "Line 2 has text"),
        ([HEADER], "no table of samples"),
        ([["name", "city"], *[[PATIENT, "Rome"]] * 100], "no table of samples"),
    ],
)
def test_what_cannot_be_read_safely_is_refused(tmp_path, rows, says):
    refusal(table(tmp_path, rows), says)


@pytest.mark.parametrize(("cell", "count"), [("1\n", limits.TABLE_LINES), ("1,", limits.TABLE_CELLS)])
def test_table_limits(tmp_path, cell, count):
    refusal(making.written(tmp_path / "big.csv", cell * (count + 2)), "limit of")
