"""The `lynx-train` command. Only the subcommand that is asked for is imported."""

import argparse
import sys
import threading
from collections.abc import Sequence
from importlib import import_module

from lynx.cli.loading import loading
from lynx.cli.messages import failure
from lynx.errors import LynxError

COMMANDS = {
    "build": ("trainer.build", "turn a labelled data set into a graph store"),
    "fit": ("trainer.fit", "train a model on graph stores"),
    "export": ("trainer.export", "write a residual network as an ONNX file with its description"),
    "evaluate": ("trainer.evaluate", "measure a model on a labelled data set"),
    "compare": ("trainer.compare", "compare readers' or models' CSVs against a truth"),
    "audit": ("trainer.cohort_audit", "run the audits over a labelled data set"),
    "normal-beat": ("trainer.normal_beat", "average the beat that the normal-wave probe draws"),
    "planted": ("trainer.planted.command", "test the audit on networks with a planted cause"),
    "screen": ("trainer.screen.command", "train or measure the detectors behind the alerts"),
    "delineator": ("trainer.delineator.command", "train or evaluate the wave delineator on LUDB"),
}


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    parser = argparse.ArgumentParser(prog="lynx-train", description="Train and evaluate LYNX-ECG models.")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, (module_name, summary) in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        if name in argv[:1]:
            with loading():
                module = import_module(module_name)
            module.add_arguments(command)
    args = parser.parse_args(argv)
    # TensorBoard writes in a thread, and raises a full disk's error again in this one: once is enough.
    report = threading.excepthook
    threading.excepthook = lambda fault: None if issubclass(fault.exc_type, OSError) else report(fault)
    try:
        module.run(args)
    except (LynxError, OSError) as error:
        print(f"lynx-train: {failure(error)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    finally:
        threading.excepthook = report
    return 0
