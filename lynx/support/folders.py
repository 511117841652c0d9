"""Where the user's own data is kept."""

import os
from pathlib import Path

from platformdirs import user_data_path


def data_folder() -> Path:
    """$LYNX_DATA_DIR, or the platform's data folder. It may not exist yet."""
    return Path(os.environ.get("LYNX_DATA_DIR") or user_data_path("lynx-ecg", appauthor=False)).expanduser()
