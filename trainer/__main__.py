"""`python -m trainer`, which is how torchrun starts `lynx-train`."""

import sys

from trainer.cli import main

if __name__ == "__main__":
    sys.exit(main())
