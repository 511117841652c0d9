"""A cart's interpretation, without the names, IDs and dates that get into it.

No list of names could be complete, so the test runs the other way: a capitalised word stays only if it is
in `vocabulary.toml`. Whatever is taken from a line leaves a visible gap, so no sense changes unnoticed.
"""

import re
import tomllib
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import islice
from pathlib import Path
from unicodedata import combining, normalize

GAP = "[…]"
_MOST_LINES, _LONGEST_LINE = 60, 1000
_CUT = "\0"  # stands for a gap while a line is worked on
_LINE_BREAK = re.compile(r"\0|\bunconfirmed\b(?: report| diagnosis)?:?", re.IGNORECASE)  # findings may follow
_WORD = re.compile(r"[^\W\d_]+")
_MONTH = (
    r"(?:jan(?:uary?|uari|vier|eiro)?|ene(?:ro)?|gen(?:naio)?|f[eé][bv](?:[bre]\w+)?|m[aä]r(?:ch|z|s|zo|ço)?|mrz"
    r"|maart|a[pbv]r(?:ile?)?|ma(?:y|yo|i|io|j|g|ggio)|mei|ju(?:n|l|in|il)(?:e|y|i|io|ho|let)?|giu(?:gno)?"
    r"|lug(?:lio)?|aug(?:ust\w*)?|ago(?:sto)?|ao[uû]t|se(?:p|pt|t)(?:t?i?emb\w+)?|o[cktu]t(?:[ou]b\w+)?"
    r"|(?:nov|d[eéi][cz])(?:i?emb\w+)?|(?:янв|фев|март|апр|ма[йя]|ию[нл]|авг|сен|окт|ноя|дек)\w*)\.?"
)
_DAY = r"\d{1,2}(?:st|nd|rd|th|er|\.)?"
_DATES_AND_IDS = re.compile(
    rf"""
    (?<!\w){_DAY}[-/ ]*(?:of\ |de\ )?{_MONTH}(?![^\W\d_])(?:[-/, ]*(?:de\ )?\d{{2,4}}\b(?!:))?
    | \b{_MONTH}[-/ ]*{_DAY}(?!\w)
    | (?<![\w.])\d{{1,4}}([-/.])\ ?\d{{1,2}}\1\ ?\d{{2,4}}
    | (?<![\w./])(?:\d\d/\d\d?|\d/\d\d|(?:[1-3]\d|0?[1-9])\.(?:0?[1-9]|1[0-2])\.)(?![\w/])
    | \d+\ ?[年月日時时分년월일]
    | (?<![\d:])\d{{1,2}}[:h]\d\d(?::\d\d)?(?:\ ?[ap]m\b)?
    | (?<![\d.,<>=])(?:19|20)\d\d(?!\ ?[mµμu][sv]|\d)
    | (?<![\w.])\d\d?\ \d\d?\ (?:19|20)\d\d
    | \d{{5,}} | \d(?:[ -]?\d){{6,}} | \S+@\S+
    | (?:\b(?:id|mrn|pid|room|bed|nr|no(?=\.))\b|\#)[ .:#]*\S*\d\S*
    """,
    re.IGNORECASE | re.VERBOSE,
)
# From here to the end of its sentence, a line is about people.
_SIGN_OFF = re.compile(
    r"""
    (?:\b(?:also|electronically|digitally|elektronisch|nicht|non|no|não|niet)\ )?
    (?:\b(?:
        (?<!not\ )(?:re-?)?confirmed | not\ confirmed\ by | (?:e-?|co-?)?signed | signature
        | over-?read\w* | reviewed | (?:un)?best(?:ä|ae?)tigt\w*
        | (?:read|edited|interpreted|referred|ordered|requested|verified|validated|approved|reported|acquired
            |authori[sz]ed|finali[sz]ed|checked|seen|performed|recorded)\ by
        | (?:befundet|gepr(?:ü|ue?)ft|freigegeben|validiert|vidiert|bearbeitet)\ (?:von|durch)
        | befunder | gez\b
        | (?:confirm|valid|sign|vérifi|interprét|révis)ée?\b | (?:confirme|valide|signe|relu|lu)\ par
        | (?:confirm|firm|revis|valid|assin|laud)ad[oa] | (?:conferm|firm|refert|valid)at[oa]
        | (?:on)?bevestigd | beoordeeld\ door | o?bekr(?:ä|æ|e)ft\w+ | signera[dt] | granska[dt] | godk\w+
        | (?:potwierdz|zatwierdz|potvrz|vahvist|onayla|подтвержд|подпис)\w+ | врач
    )\b | 审核 | 审阅 | 确认 | 確認 | 医生 | 医师 | 医師 | 署名 | 判読 | 판독 | 확인)
    """,
    re.IGNORECASE | re.VERBOSE,
)
_BY = re.compile(r" *(?::|(?:by|von|durch|par|por|da|door|av)\b)", re.IGNORECASE)
_TITLE = r"(?:(?i:dra?|dott(?:or|\.ssa)?|doctor|prof|mrs?|herr|frau|mme|sra|nurse)|Ms)\b\.?(?: med\.)?"
_ROLE = r"(?i:patient(?:in)?|pt|name|tech(?:nician)?|physician|operator) ?:"
_TITLED_NAME = re.compile(
    rf"\b(?:{_TITLE}|{_ROLE}) ?[^\W\d]+(?P<more>(?:,? [^\W\d]+){{0,2}})"
    r"|[^\W\d]+,? (?:M\.?D|R\.?N|FACC|MBBS)\b\.?"
)
# A gap takes the rest of its word, and the initials and bare numbers beside it.
_INITIAL, _IN_WORD = r"\b[^\W\d]\.", r"[0-9a-zA-ZÀ-ӿ'’/-]"
_WHOLE_GAP = re.compile(
    rf"(?:{_INITIAL} ?)*{_IN_WORD}*{_CUT}"
    rf"(?:{_IN_WORD}|[ ,.]*(?:{_CUT}|\([\d{_CUT}]+\)|{_INITIAL}|\d+(?![^ ,.)]| ?\w)))*"
)


def cart_statements(lines: Iterable[str], personal: Iterable[str] = ()) -> tuple[str, ...]:
    """`personal` holds the file's names and IDs, which stay out even in lower case or in a script without."""
    text = _LINE_BREAK.sub("\n", normalize("NFC", "\n".join(islice(lines, 10 * _MOST_LINES))))
    filled = islice(filter(str.strip, text.splitlines()), _MOST_LINES)
    tidied = [
        " ".join("".join(filter(str.isprintable, word)) for word in line[:_LONGEST_LINE].split())
        for line in filled
    ]
    if not tidied:
        return ()
    names = {_folded(word) for field in personal for word in re.findall(r"[^\W\d_]{2,}|\d{4,}", field[:200])}
    cleaned = (_cleaned(part, names) for line in tidied for part in _without_sign_offs(line))
    return tuple(dict.fromkeys(filter(None, cleaned)))


def _without_sign_offs(line: str) -> list[str]:
    before, *after = _SIGN_OFF.split(line)
    parts = [before.rstrip(" ,;:(-") if after else before]
    for part in after:
        signed, *later = re.split(r"[.;|] ", _without_titled_names(part))
        if _is_clinical(signed):  # "Confirmed STEMI" is a finding, and "Confirmed by Block" may hide one
            parts.append(
                _CUT if _BY.match(signed) or not all(map(_is_known, _WORD.findall(signed))) else signed
            )
        parts += filter(_is_clinical, later)
    return parts


def _without_titled_names(line: str) -> str:
    """A name may run to three words. Before a finding only one is cut, since the next may be its "no"."""

    def cut(match: re.Match[str]) -> str:
        more = match["more"] or ""
        return _CUT + more * _is_clinical(more + line[match.end() :])

    return _TITLED_NAME.sub(cut, line)


def _cleaned(line: str, names: set[str]) -> str:
    def word_or_cut(match: re.Match[str]) -> str:
        word = match[0]
        if _folded(word) in names:  # a name may hold a stem, so only a whole entry clears it
            return word if any(_folded(word) in entries for entries in _vocabulary().values()) else _CUT
        return word if word == word.lower() or _is_known(word) else _CUT

    def cut_beside_gap(match: re.Match[str]) -> str:
        """A name that is also a word, such as Long, shows itself by its neighbour."""
        is_beside = _CUT in line[max(0, match.start() - 3) : match.end() + 3]
        return _CUT if _folded(match[0]) in names and (is_beside or match[0].isdigit()) else match[0]

    whole = line
    for name in names:  # Chinese and Japanese put no space around a name
        if name == name.upper() and name.isalpha() and not _is_known(name):
            line = line.replace(normalize("NFC", name), _CUT)
    line = _WORD.sub(word_or_cut, _without_titled_names(_DATES_AND_IDS.sub(_CUT, line)))
    line = _WHOLE_GAP.sub(GAP, re.sub(r"\w+", cut_beside_gap, line)).strip()
    if not (_WORD.search(whole) or _CUT in whole):
        return ""
    known = [_is_known(word) for word in _WORD.findall(line)]
    is_plain = GAP not in line and 3 * sum(known) >= 2 * len(known)
    return line if is_plain or _is_clinical(line) else GAP


@cache
def _vocabulary() -> dict[str, list[str]]:
    lists = tomllib.loads(Path(__file__).with_name("vocabulary.toml").read_text("utf-8"))
    return {kind: _folded(words).split() for kind, words in lists.items()}


def _folded(text: str) -> str:
    return "".join(c for c in normalize("NFKD", text.casefold()) if not combining(c))


def _is_clinical(line: str) -> bool:
    return any(map(_is_term, _WORD.findall(line)))


@lru_cache(maxsize=4096)
def _is_term(word: str) -> bool:
    known, word = _vocabulary(), _folded(word)
    return word in known["terms"] or any(stem in word for stem in known["stems"])


def _is_known(word: str) -> bool:
    known, folded = _vocabulary(), _folded(word)
    return (
        len(word) == 1
        or _is_term(word)
        or folded in known["words"]
        or folded.startswith(tuple(known["starts"]))
    )
