"""Public files with real customers, which lie beside the project and are no part of it."""

import csv
from pathlib import Path

SHARED = Path(__file__).parents[2] / "shared"
DELIVERED = SHARED / "delivered"


def deliveries():
    with (DELIVERED / "index.csv").open() as index:
        return list(csv.DictReader(index))


def true_recipe(row):
    """As settings, for the files whose recipe can be declared."""
    number, names = row["file"][:2], row["true_variables"].split("|")
    variables = dict.fromkeys((name for name in names if not name.startswith("Z_")), "none")
    powered = "Age Total_Spending Wines Fruits Meat Fish Sweets Gold".split()
    own = {
        "08": {"variables": dict.fromkeys(names, "log1p")},
        **{number: {"scale": "none"} for number in ("12", "15", "23")},
        "19": {"variables": [name for name in names if name not in ("Frequency", "Recency")]},
        "24": {
            "variables": variables
            | {"Relationship_status": "one-hot", "Education_status": "one-hot"},
            "pca": 3,
            "method": "ward",
        },
        "25": {"variables": variables | dict.fromkeys(powered, "yeo-johnson"), "pca": 2},
        "26": {"pca": 2},
        "31": {"method": "gmm", "scale": "none"},
    }
    cannot = "rules" in row["kind"] or number in ("14", "21", "27", "29", "33", "36")
    return None if cannot else {"variables": variables} | own.get(number, {})
