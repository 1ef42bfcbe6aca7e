"""The ways in which people write a setting, each brought to one form."""

import codecs
import re
from collections.abc import Iterable, Mapping
from itertools import islice
from numbers import Integral, Real
from typing import Any, Literal, get_args

from segaudit import limits
from segaudit.errors import refusal

VariantName = Literal["subsample", "ari", "more-resamples", "noise"]
VARIANTS = get_args(VariantName)
_K_SPAN = re.compile(r"\s*(\d{1,4})\s*(?:(?:-|–|\.\.)\s*(\d{1,4})\s*)?")


def as_name(name: Any) -> Any:
    return str(name) if isinstance(name, Integral) else name  # a column of an array


def as_ks(ks: Any) -> Any:
    if isinstance(ks, str):
        parts = map(_K_SPAN.fullmatch, ks.split(","))
        spans = [range(int(p[1]), int(p[2] or p[1]) + 1) if p else range(0) for p in parts]
        if not all(spans):
            raise refusal("bad-k", value=ks)
        ks = (k for span in spans for k in span)
    ks = list(islice(ks, 1000)) if isinstance(ks, Iterable) else [ks]
    if not all(isinstance(k, Integral) and 2 <= int(k) <= limits.RULE_SEGMENTS for k in ks):
        raise refusal("k-out-of-range", value=[str(k) for k in ks], most=limits.SEGMENTS)
    return sorted({int(k) for k in ks})


def as_variables(variables: Any) -> Any:
    if isinstance(variables, Mapping):
        return [
            {"name": name, **(how if isinstance(how, Mapping) else {"transform": how or "none"})}
            for name, how in variables.items()
        ]
    if isinstance(variables, str) or not isinstance(variables, Iterable):
        variables = [variables]
    return [{"name": each} if isinstance(each, str | Integral) else each for each in variables]


def as_variants(names: Any) -> Any:
    names = [names] if isinstance(names, str) else names
    if isinstance(names, list | tuple):
        names = [each for name in names for each in (VARIANTS if name == "all" else [name])]
        return [name for place, name in enumerate(names) if name not in names[:place]]
    return names


def as_names(names: Any) -> Any:
    return [name.strip() for name in names.split(",")] if isinstance(names, str) else names


def as_separator(separator: Any) -> Any:
    named = {
        ",": "comma",
        ";": "semicolon",
        "\t": "tab",
        "\\t": "tab",
        "|": "pipe",
        " ": "spaces",
    }
    return named.get(separator, separator) if isinstance(separator, str) else separator


def as_decimal(mark: Any) -> Any:
    return {".": "point", ",": "comma"}.get(mark, mark) if isinstance(mark, str) else mark


def as_encoding(name: Any) -> Any:
    try:
        b"0000".decode(name)  # refuses codecs that are no text encodings too
        return codecs.lookup(name).name
    except (LookupError, TypeError, ValueError):
        if name is None or str(name).lower().startswith("utf-32"):
            return name
        raise refusal("unknown-encoding", value=str(name)) from None


def as_list(names: Any) -> Any:
    return [names] if isinstance(names, str | Real) else names


def as_codes(codes: Any) -> Any:
    """Numbers where they can be, so that 99 and "99" are one declaration."""

    def code(each: Any) -> Any:
        text = str(each).strip().replace("−", "-")
        if not re.fullmatch(r"[-+]?[0-9]+(?:\.[0-9]+)?", text):
            return "none" if text.lower() == "none" else text
        return int(float(text)) if float(text).is_integer() else float(text)

    codes = re.split("[,;]", codes) if isinstance(codes, str) else as_list(codes)
    return [code(each) for each in codes if each != ""] if isinstance(codes, Iterable) else codes


def as_cap(cap: Any) -> Any:
    if cap is None or str(cap).lower() == "iqr":
        return cap and "iqr"
    if not 0.5 < _number(cap) < 1:
        raise refusal("bad-cap", value=str(cap))
    return _number(cap)


def as_components(pca: Any) -> Any:
    number = _number(pca)
    if pca is not None and not (0 < number < 1 or (1 <= number < 1e6 and number.is_integer())):
        raise refusal("bad-pca", value=str(pca))
    return pca if pca is None else int(number) if number >= 1 else number


def _number(value: Any) -> float:
    try:
        return float("nan" if isinstance(value, bool) else value)
    except (TypeError, ValueError, OverflowError):
        return float("nan")
