"""The site report's last page: its methods, what the site must add, and the hashes."""

from lynx.cohort.site import marks
from lynx.cohort.site.content import Json
from lynx.cohort.site.wording import moment
from lynx.table import Table

_METHODS = (
    "A call is a score at or over the threshold. Intervals are 95%. Those of rates are Wilson's, widened "
    "for a patient's repeated exams; those of F1 and AUROC come from 1,000 resamples of the patients. A "
    f"pass needs the whole interval of every mark on the right side, and {marks.LEAST_PATIENTS} patients "
    "with the label and as many without. The number of exams needed assumes that the rates seen so far "
    "hold. Nothing was imputed."
)
# What TRIPOD+AI (Collins et al., BMJ 2024) asks of an external validation: here, and from the site.
CHECKLIST = (
    (
        "Aim and intended use",
        "The model, its labels and thresholds",
        "The purpose, the users, the place in the care pathway, and known inequalities in care",
    ),
    (
        "Data and participants",
        "Counts, exclusions, age, sex, and dates if listed",
        "The setting and centres, how exams were chosen, eligibility, treatments that matter, and dates if "
        "not listed",
    ),
    (
        "Reference labels",
        "Positive, negative and unknown exams",
        "Who labelled, their experience, by which definitions, and whether blind to the model",
    ),
    (
        "Inputs and missing data",
        "Refused exams and unknown labels, with causes",
        "The carts, their filters, and any processing before export",
    ),
    (
        "Study size",
        "Positives, and the exams still needed",
        "How the number of exams and the pass marks were chosen",
    ),
    (
        "Performance and fairness",
        "Discrimination, calibration, subgroups, failure groups",
        "Groups that the data do not record, such as ethnicity; what a miss and a false alarm cost in "
        "practice",
    ),
    (
        "The model's development",
        "Its hash, and known overlap with its training data",
        "Its training population and how it differs from this one; any overlap under other names; any "
        "updating",
    ),
    (
        "Use in practice",
        "What happens to poor signals; accuracy with the screen",
        "Who checks each call, and the skill that this takes",
    ),
    (
        "Interpretation",
        "Verdicts and their limits",
        "Comparison with other studies, further limitations, and next steps",
    ),
    (
        "Governance",
        "The software version, and this report's JSON",
        "Ethics approval and consent, funding, conflicts of interest, protocol, registration, sharing of "
        "data and code, and patients' involvement",
    ),
)


def in_words(content: Json) -> str:
    model = content["model"]
    scored = (
        "The scores are another tool's."
        if model["from_table"]
        else "Each exam's first 10 s were scored once."
    )
    fitted = f" The thresholds were fitted on other patients: {model['thresholds_from']}." * bool(
        model["thresholds_from"]
    )
    return f"{scored}{fitted} {_METHODS}"


def hashes(content: Json) -> Table:
    data, model = content["data"], content["model"]
    rows = {
        "Table of predictions" if model["from_table"] else "Model": model["sha256"],
        "Exams' ids and stated labels": data["exams_sha256"],
        "Signals": data["signals_sha256"],
        "Reference, as used": data["reference_sha256"],
        "Scores": data["scores_sha256"],
        "Pass marks' file": content["pass_marks"]["sha256"],
    }
    note = (
        f"Scored {moment(data['scored_at'])}; report by LYNX-ECG {content['software']}. The JSON beside "
        "this PDF holds every figure."
    )
    return Table("Hashes (SHA-256)", ["", ""], [[name, x] for name, x in rows.items() if x], note)
