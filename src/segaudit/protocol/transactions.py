"""What is declared to turn a transaction log into customers."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, model_validator

from segaudit.errors import refusal
from segaudit.protocol.sections import Name, Reading

Day = Annotated[str | None, BeforeValidator(lambda day: None if day is None else str(day))]


class RfmSettings(Reading):
    id: Name
    date: Name
    amount: Name | None = None
    quantity: Name | None = None
    price: Name | None = None
    order: Name | None = None
    currency: Name | None = None
    as_of: Day = None
    since: Day = None
    split: Day = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    ids: Literal["exact", "loose"] | None = None
    missing: Literal["refuse", "drop"] = "refuse"

    @model_validator(mode="after")
    def _one_kind_of_amount(self) -> Self:
        if (bool(self.quantity), bool(self.price)) != (not self.amount, not self.amount):
            raise refusal("amount-or-price")
        return self

    @property
    def money(self) -> list[str]:
        return list(filter(None, [self.amount, self.quantity, self.price]))

    @property
    def columns(self) -> list[str]:
        return list(filter(None, [self.id, self.date, *self.money, self.order]))
