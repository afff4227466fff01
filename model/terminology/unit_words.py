"""Units as a clinician writes them, for explanations."""

import re

from model.terminology.unit_grammar import NUMBER, parse_unit

# Of the symbols in units.tsv, those that UCUM spells in a way of its own.
_WRITTEN = {
    "[iU]/L": "U/L",
    "u[iU]": "µIU",
    "m[iU]": "mIU",
    "k[iU]": "kIU",
    "[iU]": "IU",
    "[HPF]": "HPF",
    "[in_i]": "in",
    "[ft_i]": "ft",
    "[oz_av]": "oz",
    "[lb_av]": "lb",
    "[ppb]": "ppb",
    "[diop]": "diopters",
    "[wood'U]": "Wood units",
    "[degF]": "°F",
    "Cel": "°C",
    "mm[Hg]": "mmHg",
    "cm[H2O]": "cmH₂O",
    "{1.73_m2}": "1.73 m²",
    "mm2": "mm²",
    "cm2": "cm²",
    "m2": "m²",
    "meq": "mEq",
    "mosm": "mOsm",
    "ug": "µg",
    "uL": "µL",
    "um": "µm",
    "umol": "µmol",
    "ukat": "µkat",
    "d": "day",
    "wk": "week",
    "mo": "month",
    "a": "year",
}
_SYMBOL = re.compile(rf"(?<![^/ ])(?:{'|'.join(map(re.escape, _WRITTEN))})(?![^/])")
_POWER_OF_TEN = re.compile(r"10\*(\d+)(\.?)")
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def unit_in_words(unit: str) -> str:
    """ "10*3/uL" is "× 10³/µL". A plain number has no unit, and a spelling that is no known unit stays as it is."""
    parsed = parse_unit(unit)
    if parsed is None:
        return unit
    if parsed == NUMBER:
        return ""
    text = _POWER_OF_TEN.sub(lambda power: f"10{power[1].translate(_RAISED)}{power[2] and ' '}", parsed.symbol)
    text = _SYMBOL.sub(lambda symbol: _WRITTEN[symbol[0]], text)
    return f"× {text}" if text.startswith("10") else text
