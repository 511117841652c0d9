"""The 12-lead sheet with its live controls and scores.

component.py mounts it and takes the reader's marks. The browser (static/) then asks routes.py for frames,
which frame.py makes of the open exam. A drag thus reruns no script and waits for none.
"""

from dashboard.viewer.component import show, viewer
from dashboard.viewer.marks import Edit, Marks

__all__ = ["Edit", "Marks", "show", "viewer"]
