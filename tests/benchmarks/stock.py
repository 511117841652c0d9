"""The paper on stock libraries, which is kept outside the repository."""

import importlib
import os
import sys


def load_stock():
    sys.path.append(os.environ["LYNX_BASELINE"])
    return importlib.import_module("paper_pipeline")
