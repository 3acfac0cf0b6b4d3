"""Scoring each person with an eye reader that was trained without them."""

import argparse
import re
from pathlib import Path

from lidwatch.settings import Settings, TrackingSettings
from lidwatch.tracking.neural.readers import EYE_READER
from tools.faces import fold_of


def argument_parser(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path)
    parser.add_argument(
        "--folds",
        type=Path,
        help="the WORK folder of `training.train_readers eye DATA WORK --fold N`; without it, ZJU, "
        "MRL and Pointing'04 are scored by the shipped reader, which has seen their people",
    )
    return parser


def reader_for(person: str, folds: Path | None) -> Path:
    is_trained_on = re.fullmatch(r"\d{6}[MF]|s\d{4}|pointing\d+", person)
    return (
        folds / f"eye_reader_fold{fold_of(person)}.tflite"
        if folds and is_trained_on
        else EYE_READER
    )


def settings_for(person: str, folds: Path | None) -> Settings:
    return Settings(tracking=TrackingSettings(model=reader_for(person, folds)))
