"""A cart's findings come through whole, and nothing about a person does."""

import re

import pytest

import lynx
from lynx.readers.statements import GAP, cart_statements
from tests.readers import making

FINDINGS = [
    "Sinus rhythm with 1st degree A-V block with occasional Premature ventricular complexes",
    "Atrial flutter with 2:1 A-V conduction, rate 100-150",
    "Minimal voltage criteria for LVH, may be normal variant ( R in aVL )",
    "Cannot rule out Anterior infarct, age undetermined",
    "** ** ACUTE MI / STEMI ** **",
    "ST & T wave abnormality, consider inferolateral ischemia",
    "No previous ECGs available",
    "Prolonged QT, QTc 512 ms",
    "Long QT interval",
    "ST DEPRESSION >0.10 mV IN V4-V6, PROBABLY DUE TO LVH",
    "BORDERLINE T ABNORMALITIES, DIFFUSE LEADS",
    "Wolff-Parkinson-White",
    "*** Critical Test Result: High HR",
    "SICK SINUS SYNDROME, NO SIGNS OF ISCHEMIA",
    "Pacemaker Malfunction",
    "STEMI not confirmed",
    "Otherwise normal ECG",
    "Vorhofflimmern, Linkstyp, kein Hinweis auf Infarkt",
    "BLOC AURICULO-VENTRICULAIRE DU 2E DEGRÉ, CONDUCTION 2/1",
    "Bloqueo completo de rama derecha",
    "BLOCCO DI BRANCA SINISTRA",
    "Sinusrytm, vänstersidigt skänkelblock",
    "Полная блокада левой ножки пучка Гиса",
    "窦性心律，完全性右束支传导阻滞",
]
PERSONAL = [
    "Confirmed by Qwerty MD, Long (4711) on 5/10/2021 1:15:09 PM",
    "Sinus rhythm Electronically Signed On 10-5-2021 13:15 by Qwerty",
    "Sinus rhythm. Reviewed by long, qwerty. Acute MI",
    "When compared with ECG of 10-MAY-2021 13:15,",
    "Septal infarct (cited on or before 10 May 21)",
    "COMPARED TO ECG 05/10/2021 13:15:09",
    "Infarct of May 10th, new since 2021-05-10T13:15",
    "Acute MI, called to Dr. Long at 13:15",
    "Acute MI, discussed with Q. Qwerty (4711), tel 555-471-1471",
    "SINUS RHYTHM, QWERTY ASDF AWARE",
    "Sinus rhythm in zzyzx, MRN: X4711",
    "Long, Asdf",
    "Sinus rhythm, patient: qwerty asdf",
    "Acute MI, Dr. Qwerty Long notified",
    "Sinus rhythm, born 10 5 1951",
    "qwerty asdf",
    "Sinusrhythmus, befundet von Qwerty am 10.05.2021",
    "Vorhofflimmern seit 10.05., Oberarzt Qwerty",
    "Rythme sinusal, validé par Qwerty le 10 mai 2021",
    "Ritmo sinusal desde el 10 de mayo de 2021, Dra. Long",
    "Ritmo sinusale, paziente Long Zzyzx 4711AB-471",
    "Синусовый ритм, Кверти И.И. 10 мая 2021",
    "窦性心律王小明2021年5月10日 审核医生：李四",
]


@pytest.mark.parametrize("line", FINDINGS)
def test_findings_are_unchanged(line):
    assert cart_statements([line], ["Long^Zzyzx", "RESTING ECG"]) == (line,)


@pytest.mark.parametrize("line", PERSONAL)
def test_nothing_personal_comes_through(line):
    said = " ".join(cart_statements([line], ["Long^Zzyzx", "王小明"])).casefold()
    assert not re.search(r"qwerty|asdf|long|zzyzx|кверти|王|李|\d|confirmed|signed|reviewed|ma[iy]\b", said)
    for finding in ("sinus", "acute mi", "infarct", "vorhof", "ритм", "窦性心律"):
        assert (finding in said) == (finding in line.casefold())


def test_a_name_that_holds_a_clinical_stem_stays_out():
    assert cart_statements(["Sinus rhythm, Rosinus"], ["ROSINUS"]) == (f"Sinus rhythm, {GAP}",)


def test_a_finding_after_the_reports_status_is_kept():
    assert cart_statements(["*** Unconfirmed report: Acute MI"]) == ("Acute MI",)
    assert cart_statements(["Confirmed STEMI"]) == ("STEMI",)


@pytest.mark.parametrize("line", ["Confirmed by Qwerty 13:15 Acute MI", "Confirmed by Block"])
def test_a_sign_off_that_may_hold_a_finding_leaves_a_gap(line):
    assert cart_statements([line]) == (GAP,)


def test_a_gap_shows_where_words_were_taken():
    assert cart_statements(["Zzyzx infarto", "Qwerty"]) == (f"{GAP} infarto", GAP)


def test_muse_joins_a_line_and_leaves_out_what_a_person_typed(tmp_path):
    path = making.muse(tmp_path, lines=["Sinus rhythm", "with sinus arrhythmia", "his usual ECG"])
    making.edited(path, "<StmtFlag>ENDSLINE</StmtFlag><StmtText>Sinus", "<StmtText>Sinus")
    making.edited(path, "<StmtText>his", "<StmtFlag>USERINSERT</StmtFlag><StmtText>his")
    assert lynx.read(path).cart_statements == ("Sinus rhythm with sinus arrhythmia",)


@pytest.mark.parametrize(
    ("declared", "actual"), [("windows-1251",) * 2, ("utf-16", "utf-16-le"), ("x", "utf-8")]
)
def test_statements_in_other_encodings(tmp_path, declared, actual):
    text = making.muse(tmp_path, lines=["Синусовый ритм"]).read_text("utf-8").replace("ISO-8859-1", declared)
    assert lynx.read(making.written(tmp_path / "a.xml", text, actual)).cart_statements == ("Синусовый ритм",)
