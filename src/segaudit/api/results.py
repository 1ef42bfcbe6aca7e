"""The result as users hold it: the record, and the outputs that can be made from it."""

import html
import os
from pathlib import Path
from typing import Any, Literal, Self, get_args

import polars as pl
from pydantic import PrivateAttr

from segaudit import export
from segaudit.api import tables
from segaudit.errors import language, refusal
from segaudit.files import PathLike, check_folder, replacing, write_text
from segaudit.messages import Language
from segaudit.protocol.seal import Lock
from segaudit.report.text import summary
from segaudit.result import Record
from segaudit.run import Rows

Backend = Literal["polars", "pandas"]
_FRAME = "width:100%;height:52em;border:0"


class Result(Record):
    """What an audit found. `result[k]` is the solution with k segments.

    Customer rows never enter its JSON, so a result that was read back with `from_json` has no
    customer table, no map and no bundle. Every `lang` is "en" or "de".
    """

    _rows: Rows | None = PrivateAttr(None)
    _lock: Lock | None = PrivateAttr(None)
    _inputs: list[str] = PrivateAttr(default_factory=list)
    _index: Any = PrivateAttr(None)  # of the caller's pandas frame

    @classmethod
    def of(
        cls, record: Record, rows: Rows, lock: Lock | None, inputs: list[str], index: Any
    ) -> Self:
        result = cls.model_construct(**dict(record))
        result._rows, result._lock, result._inputs, result._index = rows, lock, inputs, index
        return result

    def summary(self, lang: str = "en", *, full: bool = False) -> str:
        """The text that the command prints: one screen, or with `full` every k and every note."""
        return summary(self, language(lang), full=full)

    def to_html(self, lang: str | Language = "en") -> str:
        """The report, as the text of an HTML page."""
        from segaudit.report.page import report_page

        return report_page(self, self._rows, language(lang))

    def write_report(self, path: PathLike, lang: str | Language = "en") -> None:
        """Write the report. Example: `result.write_report("report.html", lang="de")`."""
        write_text(path, self.to_html(lang), self._inputs)

    def figures(self, lang: str = "en") -> dict[str, str]:
        """The report's charts by name, each the text of an SVG file that a notebook displays.

        Example: `result.figures()["profiles-4"]`.
        """
        from segaudit.report.figures.gallery import Gallery
        from segaudit.report.privacy import withheld

        return dict(Gallery(withheld(self), self._rows, language(lang)).standalone())

    def write_figures(self, folder: PathLike, lang: str = "en") -> None:
        """Write each chart as NAME.svg. The folder is made if it is not there."""
        check_folder(folder)
        os.makedirs(folder, exist_ok=True)
        for name, text in self.figures(lang).items():
            write_text(Path(folder, f"{name}.svg"), text, self._inputs)

    def write_bundle(self, path: PathLike, lang: str = "en", *, rows: bool = True) -> None:
        """Write the evidence as a zip. It holds customer rows unless `rows` is False."""
        from segaudit.evidence.bundle import write_bundle

        own = self._own_rows()
        with replacing(path, self._inputs) as file:
            write_bundle(file, self, own if rows else None, self._lock, language(lang))

    def solutions_table(self, backend: Backend = "polars") -> Any:
        """A row for each k: its flag, its three figures, and why it has that flag."""
        return _as(backend, tables.solutions_table(self))

    def segments_table(self, backend: Backend = "polars") -> Any:
        """A row for each k and segment: size, value, and recovery with its interval."""
        return _as(backend, tables.segments_table(self))

    def profiles_table(self, backend: Backend = "polars") -> Any:
        """A row for each k, segment and variable: mean and median, beside those of everyone."""
        return _as(backend, tables.profiles_table(self))

    def customer_table(self, backend: Backend = "polars") -> Any:
        """A row for each customer, in the order of the data, with their `segment`.

        `stay_share` is the share of resamples that put a customer in that segment again. It is not
        retention: for that, audit with `later`. Customers who were not audited are `dropped`.
        With `backend="pandas"`, the table has the index of the frame that was audited.
        """
        if self.protocol.followed_k is None:
            raise refusal("customers-need-k")
        table, rows = tables.customer_table(self, self._own_rows())
        return _as(backend, table, None if self._index is None else self._index[rows - 1])

    def write_customers(self, path: PathLike, lang: str = "en") -> None:
        """Write the customer table: as a workbook if `path` ends in .xlsx, and otherwise as the
        CSV that a spreadsheet in this language opens."""
        table, say = self.customer_table(), language(lang)
        with replacing(path, self._inputs, also=export.WORKBOOK) as file:
            if export.is_workbook(path):
                notes = {name: say(f"column-{name}") for name in table.columns}
                export.write_workbook(table, file, notes, say)
            else:
                export.write_csv(table, file, say.code)

    def _own_rows(self) -> Rows:
        if self._rows is None:
            raise refusal("no-rows-in-result")
        return self._rows

    def __eq__(self, other: Any) -> bool:
        return isinstance(other, Record) and self.to_dict() == other.to_dict()

    def __repr__(self) -> str:
        return self.summary()

    __str__ = __repr__

    def _repr_html_(self) -> str:
        """In a frame, so that the report's styles stay out of the notebook."""
        page = html.escape(self.to_html())
        return f'<iframe sandbox title="segaudit" style="{_FRAME}" srcdoc="{page}"></iframe>'


# `help` shows only a class's own docstring.
Result.__doc__ = f"{Result.__doc__}\n    {Record.__doc__}"


def _as(backend: str, table: pl.DataFrame, index: Any = None) -> Any:
    if backend == "polars":
        return table
    if backend != "pandas":
        choices = list(get_args(Backend))
        raise refusal("setting-choices", setting="backend", value=str(backend), choices=choices)
    import pandas

    # Column by column, since polars' own conversion needs pyarrow.
    return pandas.DataFrame({column.name: column.to_numpy() for column in table}, index)
