"""The names and phrases that the dashboard, the command line and the report share."""

from collections.abc import Sequence

from lynx.labels import KNOWN
from lynx.text import listing

LABEL_NAMES = {key: label.name for key, label in KNOWN.items()}
IN_SENTENCE = {key: label.in_sentence for key, label in KNOWN.items()}
SHORT_NAMES = {label: name[0].upper() + name[1:] for label, name in IN_SENTENCE.items()}
REGION_NAMES = {"PR": "PR interval", "QRS": "QRS complex", "T": "T wave"}
REGION_COLOURS = {"PR": "#e69f00", "QRS": "#0072b2", "T": "#009e73"}  # safe for colour blindness
NOT_ASSESSED = (
    "Pacing, atrial flutter, pre-excitation and second- or third-degree AV block are not assessed and can "
    "mislead the model. Ischaemia, infarction and all else beyond the six labels are not assessed either."
)


def percent(probability: float) -> str:
    """Never 0% or 100%, and never 50% for a label that falls just short of a call."""
    if not 0.01 <= probability <= 0.99:
        return "<1%" if probability < 0.5 else ">99%"
    return f"{min(probability, 0.49) if probability < 0.5 else probability:.0%}"


def summary(calls: Sequence[str]) -> str:
    if not calls:
        return "The model calls none of its six labels. That says nothing about the rest of the ECG."
    return f"The model calls {listing(IN_SENTENCE[label] for label in calls)}."
