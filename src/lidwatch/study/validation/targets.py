"""What counts as drowsy and as alert, for ROC curves and for fitting."""

from typing import NamedTuple

import polars as pl

from lidwatch.study.validation.measuring import WHOLE

SLOW_MS, QUICK_MS = 500, 400


class Target(NamedTuple):
    """Two classes of epochs. Those in neither are left out."""

    description: str
    drowsy: str
    alert: str
    caveat: str
    tasks: tuple[str, ...]
    column: str
    is_drowsy: pl.Expr
    is_alert: pl.Expr

    def labelled(self, epochs: pl.DataFrame) -> pl.DataFrame | None:
        """The scored epochs of both classes with `is_drowsy`, unless a class is empty."""
        if self.column not in epochs.columns:
            return None
        rows = epochs.filter(
            pl.col("task").is_in(self.tasks),
            pl.col("drowsiness").is_not_null(),
            self.is_drowsy | self.is_alert,
        ).with_columns(is_drowsy=self.is_drowsy)
        return rows if rows["is_drowsy"].n_unique() == 2 else None


_RT, _KSS, _RESTED = pl.col("harmonic_mean_rt_ms"), pl.col("kss"), pl.col("rested")
TARGETS = {
    "pvt": Target(
        f"slow reactions (harmonic mean {SLOW_MS} ms or more) against quick ones "
        f"({QUICK_MS} ms or less)",
        "epochs of slow reactions",
        "epochs of quick reactions",
        f"Slow is {SLOW_MS} ms or more and quick {QUICK_MS} ms or less; the rest is left out.",
        ("pvt", "pvt_b"),
        "harmonic_mean_rt_ms",
        _RT >= SLOW_MS,
        _RT <= QUICK_MS,
    ),
    "kss": Target(
        "a rating of 7 or more against 6 or less",
        "epochs rated sleepy",
        "epochs rated alert",
        "Sleepy is a rating of 7 or more.",
        (WHOLE,),
        "kss",
        _KSS >= 7,
        _KSS <= 6,
    ),
    "deprived": Target(
        "deprived sessions against rested",
        "sleep-deprived epochs",
        "rested epochs",
        "Each person's levels are learnt from their rested session, which favours the score.",
        (WHOLE,),
        "rested",
        ~_RESTED,
        _RESTED,
    ),
}
