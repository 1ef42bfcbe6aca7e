"""From the argument `later` to the checked customers of a later period."""

from typing import Any

from segaudit.api import own_code
from segaudit.api.inputs import Checked, load_table, sealed_file, source_of
from segaudit.customers.later import LaterFile, check_later, later_protocol, paired
from segaudit.errors import Refusal, refusal
from segaudit.messages import IN_LATER_FILE, message
from segaudit.protocol.model import Protocol
from segaudit.protocol.seal import SealedFile
from segaudit.reading.source import source_name


def require_id(declared: Protocol, later: Any) -> None:
    if later is not None and not declared.id:
        raise refusal("later-needs-id")


def checked_later(
    data: Any, first: Checked, sealed: SealedFile | None = None, sealing: bool = False
) -> tuple[LaterFile | None, SealedFile | None]:
    """The file, if one is given; and its digests, if it is being sealed or was."""
    if data is None:
        return None, None
    if not first.protocol.followed_k:
        raise refusal("later-needs-k")
    protocol = later_protocol(first.protocol)
    try:
        table = load_table(data, protocol)[0]
        customers = check_later(table, first.customers, protocol, bool(sealed))
    except Refusal as error:
        lead = message("in-later-file", file=source_name(source_of(data)))
        problems = [message(p.code, **p.values | {IN_LATER_FILE: True}) for p in error.problems]
        if any(each.code in ("unknown-column", "absent-column") for each in problems):
            problems.append(message("later-same-columns"))
        raise Refusal(lead, *problems) from None
    if protocol.takes_raw_rows:
        customers = own_code.with_frame(customers, source_of(data), table, protocol)
    file = paired(first.customers, customers)
    if not (sealed or sealing):
        return file, None
    return file, sealed_file(table, protocol, file.digest, sealed.data if sealed else None)
