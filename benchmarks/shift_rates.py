"""Error rates and speed on time-stamped recordings: python benchmarks/shift_rates.py [PART ...]

The recordings are made up in continuous time, and reach the package as tables of utterances.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import dp
import validate

RESPONSE = 2
STEPS = 0.1, 0.2, 0.5, 1


def speech(rng: np.random.Generator, seconds: float, length: float, pause: float) -> np.ndarray:
    """Onsets and offsets of one speaker, who has been talking since long before the start."""
    count = int(2 * (seconds + 100) / (length + pause)) + 20
    parts = np.column_stack([rng.exponential(pause, count), rng.gamma(3, length / 3, count)])
    times = parts.cumsum().reshape(-1, 2) - 100
    return times[(times[:, 0] >= 0) & (times[:, 0] < seconds)]


def in_bouts(rng: np.random.Generator, times: np.ndarray) -> np.ndarray:
    """Keep the utterances in bouts, which like the rests between them last 30 s on average."""
    changes = rng.exponential(30, 1000).cumsum()
    return times[np.searchsorted(changes, times[:, 0]) % 2 == rng.integers(2)]


def visit(seed: int, seconds: float, answered: float = 0, bouts: bool = False) -> dict[str, list]:
    """An infant and an adult, who answers this share of its utterances within 1.5 s."""
    rng = np.random.default_rng(seed)
    infant, adult = speech(rng, seconds, 1, 5), speech(rng, seconds, 2, 4)
    if bouts:
        infant, adult = in_bouts(rng, infant), in_bouts(rng, adult)
    for onset in infant[rng.random(len(infant)) < answered, 1]:
        onset += rng.uniform(0.2, 1.5)
        offset = onset + rng.gamma(3, 2 / 3)
        # The answer replaces whatever else the adult would have said then.
        adult = np.vstack([adult[(adult[:, 1] < onset) | (adult[:, 0] > offset)], [onset, offset]])
    onsets, offsets = np.vstack([infant, adult]).round(3).T.tolist()
    speakers = ["CHI"] * len(infant) + ["MOT"] * len(adult)
    return {"speaker": speakers, "onset": onsets, "offset": offsets}


def rates(seconds: float, answered: float, recordings: int, bouts: bool = False) -> None:
    found = np.zeros((len(STEPS), 2))
    for seed in range(recordings):
        while len(set((table := visit(seed, seconds, answered, bouts))["speaker"])) < 2:
            seed += recordings
        for row, step in enumerate(STEPS):
            model = dp.Contingency(agent_steps=round(RESPONSE / step))
            recording = validate.read_utterances(table, "CHI", step=step, during=f"0-{seconds}")
            test = validate.shift_test(model, recording)
            found[row] += test.p_value <= 0.05, test.log_odds > np.log(0.95 / 0.05)
    cells = (f"{shift:.1%} / {posterior:.1%}" for shift, posterior in found / recordings)
    print(f"| {seconds:,} s | {answered:.0%} | {' | '.join(cells)} |", flush=True)


def false_alarms() -> None:
    for seconds in (45, 120, 600):
        rates(seconds, 0, 2000)


def bouts() -> None:
    for seconds in (120, 600):
        rates(seconds, 0, 2000, bouts=True)


def power() -> None:
    for seconds, answered in ((45, 0.8), (120, 0.5), (600, 0.2), (600, 0.5)):
        rates(seconds, answered, 400)


def speed() -> None:
    """Seconds for the whole command: the summary, and then the steps with their advice."""
    with tempfile.TemporaryDirectory() as folder:
        for seconds in (43, 600, 3600):
            rows = zip(*visit(1, seconds, 0.5).values(), strict=True)
            path = Path(folder, "visit.csv")
            path.write_text(
                "speaker,onset,offset\n" + "".join("{},{},{}\n".format(*r) for r in rows)
            )
            for step, response in ((0.2, 1), (0.2, 3), (0.1, 1), (0.1, 3)):
                line = [Path(sys.executable).with_name("exactlearn"), "detect", path]
                line += f"--speaker CHI --step {step} --response {response}".split()
                times = []
                for form in ([], ["--csv"]):
                    start = time.perf_counter()
                    subprocess.run(line + form, check=True, capture_output=True)
                    times.append(f"{time.perf_counter() - start:.1f} s")
                print(
                    f"| {seconds:,} s | {step} s | {response} s | {' | '.join(times)} |", flush=True
                )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (false_alarms, bouts, power, speed)}
    for name in sys.argv[1:] or parts:
        parts[name]()
