"""A file that the user has brought: its columns, what they suggest, and its customers."""

import hashlib
import secrets
from dataclasses import dataclass, replace
from typing import Any

from segaudit.api.inputs import load_table
from segaudit.api.preparing import rfm
from segaudit.customers.chooser import Choice, choose
from segaudit.customers.log import log_columns
from segaudit.customers.variables import ColumnReader
from segaudit.messages import Message, message
from segaudit.protocol.model import Protocol
from segaudit.reading.source import NamedFile, sheet_names
from segaudit.reading.table import Table, as_text
from segaudit.transactions.rfm import Rfm
from segaudit.web.form import Form

PREVIEW_ROWS = 4
CUSTOMERS_FILE, LATER_FILE = "customers.csv", "later.csv"


@dataclass(frozen=True)
class Column:
    name: str
    cells: list[str]
    remarks: list[Message]


@dataclass(frozen=True)
class Preview:
    columns: list[Column]
    rows: int
    notes: tuple[Message, ...]
    suggested: Form
    log_roles: dict[str, str]  # empty unless it looks like a transaction log

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]


def preview(data: Any, reading: Form) -> Preview:
    protocol = Protocol(**reading)
    table = load_table(data, protocol)[0]
    choices = choose(table, ColumnReader(table, protocol), protocol)
    labels = [each.name for each in choices if each.role == "labels"]
    suggested = {
        "variables": [
            {"name": each.name, "transform": each.transform}
            for each in choices
            if each.role == "variable"
        ],
        "id": next((each.name for each in choices if each.usable_id), None),
        "labels": labels[-1] if labels else None,  # of a number and a name, the name comes last
    }
    return Preview(
        [_column(table, each) for each in choices],
        table.cells.height,
        table.notes,
        {name: value for name, value in suggested.items() if value},
        log_columns(table),
    )


def _column(table: Table, choice: Choice) -> Column:
    cells = as_text(table.cells[choice.name].head(PREVIEW_ROWS)).fill_null("").str.head(40)
    remarks = [] if choice.role == "constant" else list(choice.problems)
    if choice.role != "variable":
        remarks.append(message("web-why", why=f"why-{choice.role}"))
    return Column(choice.name, cells.to_list(), remarks)


class Upload:
    def __init__(self, file: NamedFile) -> None:
        self.file, self.sheets = file, sheet_names(file.path)
        with open(file.path, "rb") as content:
            self.digest = hashlib.file_digest(content, "sha256").hexdigest()
        self.preview: Preview | None = None  # None while the file cannot be read
        self.log_form: Form = {}
        self.made: Rfm | None = None  # the customers, if the file is a transaction log
        self.key = ""  # a link to those customers names it
        self.made_with: Form = {}
        self.made_preview: Preview | None = None
        self.later_file: NamedFile | None = None

    def make_customers(self, reading: Form) -> None:
        settings = reading | self.log_form
        two_periods = bool(settings.pop("later", False))
        made = rfm(self.file, later=two_periods, **settings)
        later = made.later and replace(made.later, name=LATER_FILE)
        self.made, self.made_with = replace(made, name=CUSTOMERS_FILE, later=later), settings
        self.made_preview, self.key = preview(self.made, {}), secrets.token_hex(8)

    @property
    def customers(self) -> NamedFile | Rfm:
        return self.made or self.file

    @property
    def customers_preview(self) -> Preview | None:
        return self.made_preview if self.made else self.preview

    @property
    def later(self) -> NamedFile | Rfm | None:
        return self.later_file or (self.made.later if self.made else None)
