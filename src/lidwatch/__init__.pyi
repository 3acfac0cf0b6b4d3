from .analysis.alerts import Alert as Alert
from .analysis.alerts import Episode as Episode
from .analysis.analyser import Update as Update
from .analysis.events import Event as Event
from .analysis.measures import Window as Window
from .analysis.signals import Profile as Profile
from .analysis.signals import load_profile as load_profile
from .analysis.signals import save_profile as save_profile
from .batch import Batch as Batch
from .batch import Outcome as Outcome
from .batch import analyze_many as analyze_many
from .batch import rescore_many as rescore_many
from .errors import LidwatchError as LidwatchError
from .output.exports import export as export
from .output.result import Result as Result
from .pipeline.analysis import analyze as analyze
from .pipeline.analysis import calibrate as calibrate
from .pipeline.analysis import rescore as rescore
from .pipeline.stream import Stream as Stream
from .settings import Settings as Settings
from .settings import load_settings as load_settings
from .study.analysing import analyze_study as analyze_study

__version__: str
