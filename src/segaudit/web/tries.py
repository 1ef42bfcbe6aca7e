"""The audits that have reached a result, so that the next one on the same data can say so."""

from dataclasses import dataclass

from segaudit.protocol.seal import Lock, Seal


@dataclass(frozen=True)
class _Try:
    upload_digest: str
    seal: Seal


def _content(seal: Seal) -> dict[str, object]:
    return seal.model_dump(exclude={"time", "verdict"})


class Tries:
    """They outlast a change of file. A run that was cancelled or refused is none."""

    def __init__(self) -> None:
        self._tries: list[_Try] = []

    def lock_for(self, upload_digest: str, seal: Seal) -> Lock:
        """The same data may have been saved another way, or be read another way."""
        earlier = [
            each.seal
            for each in self._tries
            if each.upload_digest == upload_digest or each.seal.data.digest == seal.data.digest
        ]
        if earlier and _content(earlier[-1]) == _content(seal):
            seal = earlier.pop().model_copy(update={"verdict": None})  # the same rules once more
        return Lock(seals=(*earlier, seal))

    def add(self, upload_digest: str, lock: Lock, verdict: str | None) -> None:
        seal = lock.seals[-1].model_copy(update={"verdict": verdict or "NONE"})
        if all(each.seal.digest != seal.digest for each in self._tries):
            self._tries.append(_Try(upload_digest, seal))
