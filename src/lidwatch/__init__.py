"""Driver-fatigue assessment from a camera."""

from importlib import import_module
from typing import TYPE_CHECKING

from lidwatch.errors import LidwatchError as LidwatchError

if TYPE_CHECKING:
    from lidwatch.analysis.alerts import Alert as Alert
    from lidwatch.analysis.events import Event as Event
    from lidwatch.analysis.measures import Window as Window
    from lidwatch.analysis.scorer import Update as Update
    from lidwatch.analysis.signals import Profile as Profile
    from lidwatch.analysis.signals import load_profile as load_profile
    from lidwatch.analysis.signals import save_profile as save_profile
    from lidwatch.batch import Batch as Batch
    from lidwatch.batch import Outcome as Outcome
    from lidwatch.batch import analyze_many as analyze_many
    from lidwatch.batch import rescore_many as rescore_many
    from lidwatch.pipeline.analysis import analyze as analyze
    from lidwatch.pipeline.analysis import calibrate as calibrate
    from lidwatch.pipeline.analysis import rescore as rescore
    from lidwatch.pipeline.stream import Stream as Stream
    from lidwatch.results import Result as Result
    from lidwatch.results.exports import export as export
    from lidwatch.settings import Settings as Settings
    from lidwatch.settings import load_settings as load_settings

__version__ = "0.1.0"

# Each name is imported when first used, so that `lidwatch --help` does not wait for NumPy.
_HOMES = {
    "Alert": "analysis.alerts",
    "Batch": "batch",
    "Event": "analysis.events",
    "LidwatchError": "errors",
    "Outcome": "batch",
    "Profile": "analysis.signals",
    "Result": "results",
    "Settings": "settings",
    "Stream": "pipeline.stream",
    "Update": "analysis.scorer",
    "Window": "analysis.measures",
    "analyze": "pipeline.analysis",
    "analyze_many": "batch",
    "calibrate": "pipeline.analysis",
    "export": "results.exports",
    "load_profile": "analysis.signals",
    "load_settings": "settings",
    "rescore": "pipeline.analysis",
    "rescore_many": "batch",
    "save_profile": "analysis.signals",
}


def __dir__() -> list[str]:
    return [*_HOMES, "__version__"]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'lidwatch' has no attribute {name!r}")
    return getattr(import_module(f"lidwatch.{_HOMES[name]}"), name)
