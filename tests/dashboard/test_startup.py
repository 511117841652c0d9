import subprocess
import sys

# In a process of its own: other tests would have compiled everything already.
SCRIPT = """
import sys
from numba.core.dispatcher import Dispatcher
from dashboard.startup import warm_up

def compiled():
    modules = [module for name, module in sys.modules.items() if name.startswith("lynx.")]
    kernels = [item for module in modules for item in vars(module).values() if isinstance(item, Dispatcher)]
    return {(kernel.__name__, signature) for kernel in kernels for signature in kernel.signatures}

warm_up()
before = compiled()
assert before

from lynx import Probe, analyze
from lynx.probes.probe import RATE_MODES, SEQUENCES
from lynx.readers import example_exam

case = analyze(example_exam())
probes = [{"heart_rate": 70, "rate_mode": mode} for mode in RATE_MODES] + [{"sequence": s} for s in SEQUENCES]
probes += [{}, {"pr_ms": 220}, {"qrs_ms": 130}, {"rr_variation": 2}, {"regions": "fixed"}, {"leads": {"II"}}]
for probe in probes:
    case.view(Probe(**probe, delete={"QRS"}))
case.finding("RBBB")
assert compiled() == before, compiled() - before
"""


def test_after_the_warm_up_no_control_compiles_anything():
    run = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
