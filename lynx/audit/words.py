"""The names and phrases that the dashboard, the command line and the report share."""

from collections.abc import Collection, Iterable, Mapping

from lynx.labels import LABELS, Labels
from lynx.text import listing

REGION_NAMES = {"PR": "PR interval", "QRS": "QRS complex", "T": "T wave"}
REGION_COLOURS = {"PR": "#e69f00", "QRS": "#0072b2", "T": "#009e73"}  # safe for colour blindness
TAUGHT = {
    "region": "to rely on the expected wave",
    "timing": "to follow imposed rates and intervals",
    "leads": "to score from few leads",
    "nuisance": "to ignore gain or noise",
}


def alert_lines(records: Iterable[Mapping[str, object]]) -> list[str]:
    """For a terminal, from alerts as the JSON has them."""
    return [f"{'URGENT' if alert['urgent'] else 'Alert'}: {alert['text']}" for alert in records]


def not_assessed(labels: Labels) -> str:
    others = "Ischaemia, infarction and all else are not" if set(labels) <= set(LABELS) else "Nothing else is"
    return f"Only {_its_labels(labels)} assessed. {others}, and the alerts can miss a dangerous rhythm."


def overview(labels: Labels, calls: Collection[str], withheld: Collection[str]) -> str:
    """The calls in a sentence or two. No call is never worded as a verdict on the ECG."""
    calls, withheld = ([labels[key].in_sentence for key in keys] for keys in (calls, withheld))
    sentences = [f"The model calls {listing(calls)}."] if calls else []
    if withheld:
        subject = "Its call of {} is" if len(withheld) == 1 else "Its calls of {} are"
        sentences += [] if calls else ["No call of the model stands."]
        sentences.append(f"{subject.format(listing(withheld))} withheld.")
    return " ".join(sentences) or "The model makes no call. That says nothing about the rest of the ECG."


def taught(aims: Collection[str]) -> str:
    """Empty for a model that was taught nothing of what the audits test, or that does not say."""
    if not (lessons := [phrase for aim, phrase in TAUGHT.items() if aim in aims]):
        return ""
    return f"This model was taught {listing(lessons)}. It did not find these unaided."


def _its_labels(labels: Labels) -> str:
    return "the model's one label is" if len(labels) == 1 else f"the model's {len(labels)} labels are"
