"""A study as cameras deliver it, beside the same footage given clean.

`python -m benchmarks.staged_study DATA`. Needs ffmpeg. Four of ZJU's people are staged into two
sessions each. The rested ones share quad views in chunks, and the others follow an experimenter's
minute, in chunks with equal names. The copies are lossless, so that only lidwatch can differ.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import polars as pl

from benchmarks.scenarios.actors import Actor, cast
from benchmarks.scenarios.film import FPS, Film
from benchmarks.timing import LIDWATCH, cost_of, print_table

LEAD_IN_S = 60
BLOCKS = {"first": (0, 30), "second": (30.5, 33)}
LOSSLESS = (
    "-c:v libx264 -qp 0 -preset ultrafast -g 30 -f segment -segment_time 25 -reset_timestamps 1"
)


def session(actor: Actor, is_tired: bool) -> Film:
    film = Film(actor)
    while film.now_s < 66:
        film.awake(3).blink().awake(2)
        if is_tired:
            film.sleep(1.2 + film.now_s / 40)
    del film.pictures[66 * FPS :]
    return film


def cut_into_chunks(sources: list[Path], layout: str, folder: Path) -> list[str]:
    folder.mkdir()
    inputs = [word for source in sources for word in ("-i", source)]
    command = ["ffmpeg", "-v", "error", *inputs, "-filter_complex", layout, *LOSSLESS.split()]
    subprocess.run([*command, folder / "REC%04d.mp4"], check=True)
    return [f"{folder.name}/{path.name}" for path in sorted(folder.iterdir())]


def stage(actors: list[Actor], folder: Path) -> None:
    *people, experimenter = actors
    lead_in = Film(experimenter).awake(LEAD_IN_S).write(folder / "experimenter.mp4")
    height, width = experimenter.shut.shape
    for start_s in (0, LEAD_IN_S):
        rows = [(start_s + onset_s, length_s, name) for name, (onset_s, length_s) in BLOCKS.items()]
        table = pl.DataFrame(rows, ["onset", "duration", "trial_type"], orient="row")
        table.write_csv(folder / f"blocks-{start_s}.tsv", separator="\t")
    clean, real = [], []
    for at, actor in enumerate(people):
        for name in ("rested", "night"):
            path = session(actor, name == "night").write(folder / f"p{at}-{name}.mp4")
            clean.append((f"p{at}", name, path.name, None, None, "blocks-0.tsv"))
        chunks = cut_into_chunks([lead_in, path], "concat", folder / f"night{at}")
        real += [
            (f"p{at}", "night", chunk, "1:00", None, f"blocks-{LEAD_IN_S}.tsv") for chunk in chunks
        ]
        if at % 2:
            pair = [folder / f"p{own}-rested.mp4" for own in (at - 1, at)]
            layout = "xstack=layout=0_0|w0_h0:fill=gray"
            chunks = cut_into_chunks(pair, layout, folder / f"quad{at}")
            for own, corner in ((at - 1, "0,0"), (at, f"{width},{height}")):
                region = f"{corner},{width},{height}"
                real += [
                    (f"p{own}", "rested", chunk, None, region, "blocks-0.tsv") for chunk in chunks
                ]
    columns = dict.fromkeys(("person", "session", "recording", "start", "region", "markers"), str)
    for name, rows in (("clean", clean), ("real", real)):
        pl.DataFrame(rows, columns, orient="row").write_csv(folder / f"{name}.csv")


def tables(folder: Path, name: str) -> list[pl.DataFrame]:
    cost_of(*LIDWATCH, "analyze", "--sheet", folder / f"{name}.csv", "--out", folder / name)
    lead_in_s = (pl.col("session") == "night") * LEAD_IN_S * (name == "real")
    return [
        pl.read_csv(folder / name / table)
        .with_columns(pl.col("start_s", "end_s") - lead_in_s)
        .sort("person", "session", "start_s")
        for table in ("measures.csv", "events.csv")
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    with tempfile.TemporaryDirectory() as scratch:
        stage(cast(parser.parse_args().data)[1:6], Path(scratch))
        (clean, clean_events), (real, events) = (
            tables(Path(scratch), own) for own in ("clean", "real")
        )
    shut_s = (real["perclos"] - clean["perclos"]) * (clean["end_s"] - clean["start_s"])
    rows = [
        ("Rows of measures.csv", f"{real.height} and {clean.height}"),
        ("Events", f"{events.height} and {clean_events.height}"),
        ("Largest difference in a block's shut time", f"{shut_s.abs().max() * FPS:.2f} frames"),
        ("In its AECS", f"{(real['aecs_s'] - clean['aecs_s']).abs().max() * FPS:.2f} frames"),
        ("In its drowsiness", f"{(real['drowsiness'] - clean['drowsiness']).abs().max():.4f}"),
    ]
    if events["kind"].equals(clean_events["kind"]):
        apart_s = max((events[own] - clean_events[own]).abs().max() for own in ("start_s", "end_s"))
        rows.append(("In an event's start or end", f"{apart_s * FPS:.2f} frames"))
    print_table(("As delivered, and clean", ""), rows)
