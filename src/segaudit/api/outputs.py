"""The files that an audit is asked to write."""

from dataclasses import dataclass

from segaudit import export
from segaudit.api.results import Result
from segaudit.errors import refusal
from segaudit.files import PathLike, check_folder, check_outputs


@dataclass(frozen=True)
class Outputs:
    report: PathLike | None
    bundle: PathLike | None
    customers: PathLike | None
    figures: PathLike | None

    def check(self, inputs: list[str]) -> None:
        check_outputs([self.report, self.bundle], inputs)
        check_outputs([self.report, self.bundle, self.customers], inputs, also=export.WORKBOOK)
        if self.figures:
            check_folder(self.figures)

    def check_customers(self, followed_k: int | None, rows: int) -> None:
        if self.customers and not followed_k:
            raise refusal("customers-need-k")
        export.require_room(self.customers or "", rows)

    def write(self, result: Result, lang: str, bundle_rows: bool) -> None:
        if self.report:
            result.write_report(self.report, lang)
        if self.bundle:
            result.write_bundle(self.bundle, lang, rows=bundle_rows)
        if self.customers:
            result.write_customers(self.customers, lang)
        if self.figures:
            result.write_figures(self.figures, lang)
