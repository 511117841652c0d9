"""Imported once by the process from which the fault tests fork theirs, so that each starts at once."""

import torch
import torch._dynamo  # or the first optimizer would import it

import lynx
import lynx.cli.commands
import lynx.report
import trainer.build
import trainer.evaluate
import trainer.fit  # noqa: F401
from lynx.simulator import simulate

torch.set_num_threads(1)  # OpenMP does not survive a fork, and another count would sum in another order
assert lynx.analyze(simulate(duration_s=6).exam).measurements
lynx.analyze(simulate(duration_s=6).exam).score()
