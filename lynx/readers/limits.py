"""What is refused, so that no file can exhaust the memory or the disk."""

from lynx.errors import UnreadableFile

MB = 2**20
FILE_BYTES = 64 * MB  # formats that are parsed whole; the others are read a window at a time
HEADER_BYTES = 1 * MB
DEFLATED_DICOM_BYTES = 1 * MB
CHANNELS = 256
SAMPLES = 2 * 10**9  # per lead, as a file declares them: three weeks at 1,000 Hz
VALUES = 32 * 10**6  # samples x channels held in memory at once
XML_TAGS = 500_000
TABLE_LINES = 500_000
TABLE_CELLS = 6 * 10**6
COMPRESSED_VALUES = 2 * 10**6  # samples x channels of the formats that are decoded bit by bit
COMPRESSED_BEATS = 1000
EXAMS_IN_FILE = 100_000
FOLDER_FILES = 10**6
ARRAYS = 500_000  # in one MATLAB, HDF5 or NumPy file
ZIP_FILES = 100_000
ZIP_MEMBER_BYTES = 1024 * MB  # unpacked; members are unpacked one exam at a time


def check(amount: int, limit: int, what: str) -> None:
    if amount > limit:
        raise UnreadableFile(f"{what} is {amount:,}, over the limit of {limit:,}.")


def check_size(size_bytes: int, limit_bytes: int, what: str = "The file") -> None:
    if size_bytes > limit_bytes:
        raise UnreadableFile(
            f"{what} is {size_bytes / MB:,.1f} MB, over the limit of {limit_bytes // MB:,} MB."
        )
