"""Who may teach the shipped networks, who may tune them, and who is only ever scored."""

from typing import Literal
from zlib import crc32

Part = Literal["training", "tuning", "test"]

_NAMED: dict[str, Part] = {
    # ZJU's two hardest people, one of them in glasses that mirror a lamp, and two others.
    **dict.fromkeys(("000001M", "000009M", "000015F", "000017F"), "test"),
    "cab3": "test",
    "cab5": "test",
    "cab7": "tuning",
    "kmu01": "tuning",
    "kmu05": "tuning",
    "kmu09": "tuning",
    "nitymed4": "test",
    "nitymed5": "test",
}
_TEST_PERCENT, _TUNING_PERCENT = 20, 12


def part_of(person: str) -> Part:
    """The part that a person is in. A set that forbids training is never in `training`."""
    if person in _NAMED:
        return _NAMED[person]
    if person.startswith("fairface"):
        lot = crc32(person.encode()) % 100 - _TEST_PERCENT
        return "test" if lot < 0 else "tuning" if lot < _TUNING_PERCENT else "training"
    if person.startswith("mrl"):
        return "test" if int(person[-2:]) % 6 == 0 else "training"
    is_fit = person.startswith(("000", "cab", "nitymed", "pointing", "eye-crops"))
    return "training" if is_fit else "test"
