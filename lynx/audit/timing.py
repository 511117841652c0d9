"""TEMPORARY"""

from lynx.audit.sweeps import AXES  # noqa: F401
from lynx.audit.tipping import TippingPoint  # noqa: F401
