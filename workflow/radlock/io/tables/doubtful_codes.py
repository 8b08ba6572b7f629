"""Codes that cannot be taken to mean that a finding is absent, or present, until the plan says so."""

import difflib
import re
from collections.abc import Mapping

import pandas as pd

from radlock.io.tables.ids import are_placeholders

_STATUS = (
    r"pending|awaiting|awaited|waiting|outstanding|unknown|unk|missing|tbd|in progress|scheduled|no show|"
    r"cancell?ed|aborted|abandoned|rejected|incomplete|inadequate|non ?diagnostic|"
    r"un(read|reported|readable|interpretable|coded|reviewed)|no (report|read|result|image)s?|"
    r"(not|to be)( yet)?( been)? (read|reported|coded|reviewed|done|performed|assessed|available|diagnostic|evaluable)"
)
_SUBJECT = (
    r"(report|read|result|review|exam|examination|study|image|film|scan|order|radiologist|radiology)s?|reading|"
    r"reporting|coding|final|formal|technically|quality|patient|is|was|by|for|yet|still|available|repeat"
)
# Only a status and what it is said of: "fever of unknown origin" and "missing rib" are diagnoses.
_NOT_READ = re.compile(rf"(({_SUBJECT}) )*({_STATUS})( ({_SUBJECT}|{_STATUS}))*")
_DOUBT = re.compile(
    r"\?|\b(suspected|suspicion|possible|possibly|probable|query|questionable|equivocal|uncertain|unlikely|r/o|"
    r"ruled? out|excluded|absent|negative|resolved|not (seen|present|found))\b"
)
_ICD = re.compile(r"[a-z]\d\d(\.?\w{1,4})?|\d{3}\.\d+")
# A shorter word ends others by chance, as "normal" does "abnormal".
_SHORTEST_ENDING = 7


def not_read(codes: set[str], alone: set[str]) -> set[str]:
    """Return the codes that say that there is no reading, such as "report pending" or a spreadsheet's error.

    A placeholder such as `-` counts only if it is among those `alone` in a cell: "unspecified" follows many a comma.
    """
    found = {code for code in codes if code == "?" or _NOT_READ.fullmatch(" ".join(re.findall(r"\w+", code)))}
    single = pd.Series(sorted((codes & alone) - {"none", "nil"}), dtype="str")
    return found | set(single[are_placeholders(single)] if len(single) else ())


def doubted(codes: set[str]) -> set[str]:
    """Return the codes that question or deny what they name, such as `J90?`."""
    return set(filter(_DOUBT.search, codes))


def resembling(spellings: Mapping[str, str], own: list[str]) -> set[str]:
    """Return the codes that contain one of a finding's `own`, or may be one in another spelling.

    `spellings` maps each code as written to its plain form, in which `own` and the result are.
    """
    words = "|".join(re.escape(code.removesuffix("*")) + (r"\w*" if "*" in code else "") for code in own)
    contains = re.compile(rf"(?<!\w)({words})(e?s)?(?!\w)").search
    return {
        plain
        for written, plain in spellings.items()
        if contains(plain) or contains(_spaced(written)) or any(_is_variant(plain, code) for code in own)
    }


def _spaced(code: str) -> str:
    """`PleuralEffusion2` has three words."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|(?<=[a-z]{3})(?=\d)|_", " ", code).casefold()


def _bare(code: str) -> str:
    return re.sub(r"[\W_]", "", code)


def _is_variant(code: str, own: str) -> bool:
    stem = own.removesuffix("*")
    bare = _bare(stem)
    if _ICD.fullmatch(stem):  # Systems drop the dot, pad with X, and add digits for subdivisions.
        return any(_bare(part).startswith(bare) for part in re.split(r"[^\w.]+", code))
    if not bare.isalpha():
        return len(bare) > 2 and _bare(code) == bare
    if _bare(code) == bare or (len(bare) >= _SHORTEST_ENDING and _bare(code).removesuffix("s").endswith(bare)):
        return True
    # Only single words, since "type A dissection" is no slip for "type B dissection".
    return stem.isalpha() and code.isalpha() and bool(difflib.get_close_matches(code, [stem], cutoff=0.9))
