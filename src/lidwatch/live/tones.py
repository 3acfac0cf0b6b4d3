"""What each alert sounds like."""

import io
import wave
from typing import Literal

import numpy as np

from lidwatch.analysis.alerts import AlertKind

Tone = AlertKind | Literal["start"]
RATE_HZ = 22_050
_FADE_S = 0.005  # or each beep would click
# Loudness, seconds a beep, and the beeps in Hz, with 0 for a rest. Urgency is loud, high and fast.
_SCORES: dict[Tone, tuple[float, float, tuple[int, ...]]] = {
    "unresponsive": (1.0, 0.06, (2600, 1950) * 6),
    "sleep": (1.0, 0.09, (2100, 1570) * 4),
    "microsleep": (0.8, 0.08, (1760, 0) * 4),
    "distracted": (0.6, 0.12, (1175, 0) * 2),
    "drowsy": (0.5, 0.22, (880, 740, 587)),
    "fault": (0.5, 0.25, (440, 0, 330)),
    "start": (0.2, 0.1, (660, 880)),
}


def tone_wav(tone: Tone) -> bytes:
    """The tone as a WAV file, under a second long."""
    loudness, beep_s, pitches_hz = _SCORES[tone]
    time_s = np.arange(round(beep_s * RATE_HZ)) / RATE_HZ
    envelope = np.minimum(1, np.minimum(time_s, beep_s - time_s) / _FADE_S)
    samples = np.sin(2 * np.pi * np.outer(pitches_hz, time_s)) * envelope * loudness * 32_000
    content = io.BytesIO()
    with wave.open(content, "wb") as wav:
        wav.setparams((1, 2, RATE_HZ, 0, "NONE", ""))
        wav.writeframes(samples.astype("<i2").tobytes())
    return content.getvalue()
