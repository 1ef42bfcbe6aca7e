"""Rounding to significant digits."""


def significant(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")
