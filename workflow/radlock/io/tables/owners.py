"""The columns that say which patient or examination a row belongs to."""

import re

import pandas as pd

from radlock.core.errors import RadlockError, counted
from radlock.io.tables.demographics import words_of
from radlock.io.tables.ids import are_placeholders
from radlock.io.tables.sheet import Sheet, plain_name

_PATIENT_WORDS = {
    *("patient", "patients", "pat", "pt", "pid", "mrn", "subject", "subj", "person", "participant", "individual"),
    *("empi", "mpi", "nhs", "chi", "pseudonym", "usubj", "patienten", "paciente", "paziente", "ipp"),
}
_ID_WORDS = {
    *("id", "ids", "uid", "uuid", "identifier", "no", "nr", "num", "number", "nummer", "key", "code", "hash"),
    "barcode",
}
_QUALIFIERS = {"anon", "anonymised", "anonymized", "pseudo", "deid", "hashed", "unique", "name", "study", "index"}
# These say where an id came from. Unlike the qualifiers, they also make names such as `new_patient`, which is no id.
_ORIGINS = {"new", "old", "orig", "original", "source", "local", "internal", "external", "dicom", "pacs", "ris"}
# With a word for an id, these name a patient or a part of one patient's care.
_EPISODE_WORDS = {
    *("case", "record", "medical", "hospital", "chart", "study", "instance", "exam", "examination", "accession"),
    *("visit", "encounter", "admission", "hadm", "stay", "fall", "ur"),
    *("anon", "anonymous", "anonymised", "anonymized", "pseudo", "deid", "deidentified", "hashed", "research"),
}
# An id with more rows than this, on average, is more likely a hospital's or a trial's than an examination's.
_ROWS_PER_EPISODE = 10
# What people type to get past a field that wants digits.
_MADE_UP_DIGITS = "|".join(
    [
        "0+|9{3,}",
        *(f"{digit}{{4,}}" for digit in range(1, 9)),
        *(run[:end] for run in ("0123456789", "1234567890", "9876543210") for end in range(4, 11)),
    ]
)


def owners(sheet: Sheet, column: str, instead: pd.Series | None = None) -> pd.Series:
    """Read a column of patients or examinations, and refuse the placeholders that would merge strangers into one.

    One id in two spellings is refused too. With `instead`, a row whose cell is empty stands alone, under a name made
    from its value there.
    """
    text = sheet.text(column)
    known = sheet if instead is None else sheet.where(text != "")
    found = known.text(column).str.replace(r"^(-?\d+)\.0$", r"\1", regex=True)
    if (bad := are_placeholders(found) | found.isin(_codes(found))).any():
        raise known.error(
            column,
            bad,
            "a placeholder, which would make one patient or examination of different ones. Fill in the ids. To count "
            f"each such row by itself, {declare_unknown(column, found[bad])}.",
        )
    found = known.required(column)
    _require_one_spelling(known, column, found)
    return found if instead is None else found.reindex(text.index).fillna(f"unknown {column} of " + instead)


def declare_unknown(column: str, values: pd.Series) -> str:
    """Word the setting that reads these values of a column as missing, for a plan and for `compare`."""
    distinct = values.unique().tolist()[:20]
    listed = ", ".join(f'"{value:.40}"' for value in distinct)
    flag = ",".join(value[:40] for value in distinct)
    in_plan = f"unknown: {{{column}: [{listed}]}}"
    return f'set {in_plan} in a dataset of kind table, or give compare --unknown "{column}={flag}"'


def _require_one_spelling(sheet: Sheet, column: str, values: pd.Series) -> None:
    """Refuse ids that differ only in leading zeros, or in letter case unless that is how they are told apart."""
    ids = pd.Series(values.unique(), dtype="str")
    loose = ids.str.replace(r"^(\D*)0+(\d+)$", r"\1\2", regex=True)
    # Ids in base 62 or 64 change case anywhere, where a prefix or a name does so in one way or not at all.
    irregular = ids[ids.str.contains(r"[a-z]\d*[A-Z]")].str.replace(r"[^A-Za-z]", "", regex=True)
    if len(irregular) < len(ids) / 10 or irregular.nunique() < 5:
        loose = loose.str.lower()
    if (is_second := loose.duplicated()).any():
        first, second = ids[loose == loose[is_second].iloc[0]].iloc[:2]
        raise sheet.error(
            column,
            values.isin(ids[is_second]),
            f"other rows have this id in another letter case or with other leading zeros, as in '{first:.40}' and "
            f"'{second:.40}', which would make two patients or examinations of one. Write each in one way, in the "
            f'table or with \'layout: {{recode: {{{column}: {{"{second:.40}": "{first:.40}"}}}}}}\'. If they are '
            "different ones, give them ids that differ by more.",
        )


def _codes(values: pd.Series) -> list[str]:
    """The repeated values, such as 0, -1, 99999, ANON0000 or a word, that stand apart from the real ids around them."""
    rows = values.value_counts()
    ids = rows.index.to_series()
    is_number_code, is_word = ids.str.fullmatch(r"0+|9{3,}|-\d+"), ~ids.str.contains(r"\d")
    real = ids[~is_number_code & ~is_word]
    if len(real) < 10:  # Too few to say what a real id looks like.
        return []
    most_rows, numbers = rows[real.index].max(), pd.to_numeric(real, errors="coerce")

    def out_of_range(code: float) -> bool:
        lowest, highest = numbers.min(), numbers.max()
        return bool(numbers.isna().all() or code >= 9 * highest or (code == 0 and lowest >= 1000))

    negative = ids[is_number_code & ids.str.startswith("-")]
    codes = [*negative] if len(negative) <= 3 else []
    codes += [
        code
        for code in ids[is_number_code & ~ids.str.startswith("-")]
        if out_of_range(float(code)) or rows[code] > max(3 * most_rows, 10)
    ]
    # Random ids lack a digit now and then, so a word must also have more rows than any real id.
    codes += [word for word in ids[is_word] if rows[word] > most_rows] if is_word.sum() <= 3 else []
    return [code for code in codes if rows[code] > 1] + _made_up(rows[real.index])


def _made_up(rows: pd.Series) -> list[str]:
    """The ids that look made up and have far more rows than the rest. Either alone is true of some real ids."""
    ids = rows.index.to_series()
    letters = ids.str.replace(r"[\d\W_]", "", regex=True)
    has_odd_digits = ids.str.replace(r"\D", "", regex=True).str.fullmatch(_MADE_UP_DIGITS)
    has_odd_letters = ~letters.duplicated(keep=False)
    has_odd_letters &= has_odd_letters.sum() <= 3
    most_rows = rows[~has_odd_digits & ~has_odd_letters].max()
    is_crowded = (has_odd_digits | has_odd_letters) & (rows > max(3 * most_rows, 10))
    return [*ids[is_crowded | (has_odd_digits & has_odd_letters & (rows > most_rows))]]


def _name_words(column: str) -> set[str]:
    """`PATIENTID` has the words of `patient_id`."""
    words = set()
    for word in words_of(column):
        endings = [end for end in _ID_WORDS if word.endswith(end)]
        stems = {word.removesuffix(end) for end in endings} & (_PATIENT_WORDS | _EPISODE_WORDS)
        words |= {*stems, "id"} if stems else {word}
    return words


def _has_patient_id_in_it(column: str) -> bool:
    """Whether a longer name has a patient's id in it, as `PatientID_site2` has and `patient_ward_id` has not."""
    phrase = rf"\b(({'|'.join(_PATIENT_WORDS)}) ?(id|uid|uuid|identifier|barcode|hash)|mrn)\b"
    return bool(re.search(phrase, " ".join(words_of(column))))


def require_no_patient_column(sheet: Sheet, used: list[str]) -> None:
    """Refuse a table without a unit, if a column outside `used` shows that its rows share patients."""
    found = []
    for column in (name for name in sheet.columns if name not in sheet.withheld):
        words = _name_words(column)
        is_patient = bool(words & _PATIENT_WORDS)
        is_episode = bool(words & _EPISODE_WORDS and words & _ID_WORDS) or "accession" in words
        more = words - _PATIENT_WORDS - _ID_WORDS - _QUALIFIERS - _EPISODE_WORDS
        if not (is_patient or is_episode) or (more - _ORIGINS and not _has_patient_id_in_it(column)):
            continue
        values = sheet.text(column)
        values = values[~are_placeholders(values)]
        distinct = values.nunique()
        has_many = distinct * _ROWS_PER_EPISODE >= len(values) and (distinct > 2 or not more)
        is_likely = distinct > 1 if is_patient and not more else has_many
        if is_likely and distinct < len(values) and plain_name(column) not in map(plain_name, used):
            found.append((not is_patient, distinct, len(values), column))
    if found:
        _, distinct, rows, column = min(found)
        raise RadlockError(
            f"{sheet.name}: column '{column}' looks like a patient's or an examination's id, and repeats "
            f"({counted(distinct, 'value')} in {counted(rows, 'row')}). Resampling rows would make the intervals too "
            f"narrow. Set 'unit: {column}' in the plan, or give compare --unit \"{column}\". If the rows really are "
            "independent, set 'unit: none' or give --unit none."
        )
