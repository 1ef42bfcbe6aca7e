"""The result as users hold it: the record, and the outputs that can be made from it."""

import html
from typing import Any, Self

import polars as pl
from pydantic import PrivateAttr

from segaudit.errors import language, refusal
from segaudit.evidence.tables import customer_table
from segaudit.export import write_csv
from segaudit.files import PathLike, replacing, write_text
from segaudit.protocol.seal import Lock
from segaudit.report.text import summary
from segaudit.result import Record
from segaudit.run import Rows

_FRAME = "width:100%;height:52em;border:0"


class Result(Record):
    """`result[k]` is the solution with k segments. Customer rows never enter its JSON, so a result
    that was read back has no customer table, no map and no bundle."""

    _rows: Rows | None = PrivateAttr(None)
    _lock: Lock | None = PrivateAttr(None)
    _inputs: list[str] = PrivateAttr(default_factory=list)

    @classmethod
    def of(cls, record: Record, rows: Rows, lock: Lock | None, inputs: list[str]) -> Self:
        result = cls.model_construct(**dict(record))
        result._rows, result._lock, result._inputs = rows, lock, inputs
        return result

    def summary(self, lang: str = "en") -> str:
        return summary(self, language(lang))

    def to_html(self, lang: str = "en") -> str:
        from segaudit.report.page import report_page

        return report_page(self, self._rows, language(lang))

    def write_report(self, path: PathLike, lang: str = "en") -> None:
        write_text(path, self.to_html(lang), self._inputs)

    def write_bundle(self, path: PathLike, lang: str = "en", *, rows: bool = True) -> None:
        """Write the evidence as a zip. It holds customer rows unless `rows` is False."""
        from segaudit.evidence.bundle import write_bundle

        own = self._own_rows()
        with replacing(path, self._inputs) as file:
            write_bundle(file, self, own if rows else None, self._lock, language(lang))

    def customer_table(self) -> pl.DataFrame:
        """For each customer: the segment, how often resamples put them in it again, and where else.

        That `stay_share` is no retention: for that, audit with `later`.
        """
        if self.protocol.followed_k is None:
            raise refusal("customers-need-k")
        return customer_table(self, self._own_rows())

    def write_customers(self, path: PathLike) -> None:
        with replacing(path, self._inputs) as file:
            write_csv(self.customer_table(), file)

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
        page = html.escape(
            self.to_html()
        )  # in a frame, so that its styles stay out of the notebook
        return f'<iframe sandbox title="segaudit" style="{_FRAME}" srcdoc="{page}"></iframe>'
