"""The models that come with the package, by the names that every `--model` takes."""

from lynx.support.assets import ASSETS

DEFAULT_MODEL = "lynx-ecg"
SHIPPED_MODELS = {
    DEFAULT_MODEL: ASSETS / "lynx-ecg.safetensors",
}
