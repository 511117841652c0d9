"""The models that come with the package, by the names that every `--model` takes."""

from pathlib import Path

from lynx.support.assets import ASSETS

DEFAULT_MODEL = "lynx-ecg"
FIRST_MODEL = "lynx-ecg-1"  # the default of 0.1 and 0.2
SHIPPED_MODELS = {
    DEFAULT_MODEL: ASSETS / "lynx-ecg.safetensors",
    "ribeiro-resnet": ASSETS / "ribeiro-resnet.toml",
    FIRST_MODEL: ASSETS / "lynx-ecg-1.safetensors",
}
# The weights that once were the default, by their SHA-256. What was scored or fitted with them stays theirs.
EARLIER_DEFAULTS = {"ac1a482094603aef20bf8355a3bbabaae28a2614da012d0661ab25ec4f15520e": FIRST_MODEL}


def model_file(given: str | Path) -> Path:
    """A shipped model's file for its name, unless a file of that name is at hand."""
    path = Path(given).expanduser()
    return SHIPPED_MODELS[str(given)] if str(given) in SHIPPED_MODELS and not path.is_file() else path
