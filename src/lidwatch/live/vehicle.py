"""The vehicle's state, from a file that another program keeps fresh."""

import threading
import time
from math import inf
from pathlib import Path
from typing import Annotated, Self

from pydantic import (
    AfterValidator,
    AliasChoices,
    BaseModel,
    Field,
    ValidationError,
    model_validator,
)

from lidwatch.analysis.alerts import Vehicle
from lidwatch.errors import LidwatchError, printable
from lidwatch.live.workers import Problems
from lidwatch.settings import explain
from lidwatch.storage import read_text

FRESH_S = 5.0
_POLL_S = 0.25
_Name = Annotated[str, Field(max_length=64, coerce_numbers_to_str=True), AfterValidator(printable)]


class _Reading(BaseModel):
    speed_kmh: Annotated[float, Field(ge=0, allow_inf_nan=False)] | None = None
    ignition: bool | None = None
    latitude_deg: Annotated[float, Field(ge=-90, le=90)] | None = Field(
        None, validation_alias=AliasChoices("latitude_deg", "latitude", "lat")
    )
    longitude_deg: Annotated[float, Field(ge=-180, le=180)] | None = Field(
        None, validation_alias=AliasChoices("longitude_deg", "longitude", "lon")
    )
    driver: _Name | None = None

    @model_validator(mode="after")
    def _check_has_news(self) -> Self:
        if not self.model_fields_set:
            raise ValueError("it gives neither speed_kmh nor ignition, nor a position or a driver")
        return self


class VehicleFile:
    """Reads `{"speed_kmh": 62, "ignition": true}`. A value that is not renewed becomes unknown,
    which counts as driving: a writer that died must not leave the alarms resting."""

    def __init__(self, path: Path, problems: Problems, fresh_s: float = FRESH_S) -> None:
        self._path, self._problems, self._fresh_s = path, problems, fresh_s
        self._vehicle, self._renewed_s = Vehicle(), -inf
        self._written_s: float | None = None
        self._closing = threading.Event()
        threading.Thread(target=self._run, name="vehicle", daemon=True).start()

    def current(self) -> Vehicle:
        """What is known now."""
        return self._vehicle if self._is_fresh() else Vehicle()

    def close(self) -> None:
        """Stop reading."""
        self._closing.set()

    def _is_fresh(self) -> bool:
        return time.monotonic() - self._renewed_s < self._fresh_s

    def _run(self) -> None:
        while not self._closing.is_set():
            why = f"not rewritten for {self._fresh_s:g} s"
            try:
                self._read()
            except ValidationError as error:
                why = explain(error)
            except OSError as error:
                why = error.strerror or "unreadable"
            except LidwatchError:
                why = "not a small text file"
            # A file caught half written is no problem while the value before it holds.
            if self._is_fresh():
                self._problems.clear("vehicle")
            else:
                self._problems.report("vehicle", f"{self._path}: {why}. That counts as driving.")
            self._closing.wait(_POLL_S)

    def _read(self) -> None:
        written_s = self._path.stat().st_mtime
        if written_s == self._written_s:
            return
        reading = _Reading.model_validate_json(read_text(self._path, max_bytes=10_000))
        # The wall clock may jump, so it only judges the file that was there at the start.
        age_s = abs(time.time() - written_s) if self._written_s is None else 0.0
        self._vehicle = Vehicle(**reading.model_dump())
        self._written_s, self._renewed_s = written_s, time.monotonic() - age_s
