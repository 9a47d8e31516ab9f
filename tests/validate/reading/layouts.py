"""Writes one game log in a random layout, as some tool or person might have."""

import gzip
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

RUNS = [
    "run",
    "RunId",
    "[run number]",
    "subjID",
    "Participant",
    "pair",
    "dyad_id",
    "seed",
    "episode",
]
COUNTERS = ["round", "Step", "trial", "Period", "subsession.round_number", "Trial #"]
PLAY = ["state", "signal", "action"]


@dataclass
class Layout:
    """The steps that were taken, and the arguments that settle any question they raise."""

    rng: np.random.Generator
    steps: list = field(default_factory=list)
    columns: dict = field(default_factory=dict)
    options: dict = field(default_factory=dict)
    may_ask: bool = False

    def chance(self, step, p=0.25, asks=False):
        if taken := self.rng.random() < p:
            self.steps.append(step)
            self.may_ask |= asks
        return taken

    def pick(self, *choices):
        self.steps.append(choice := choices[self.rng.integers(len(choices))])
        return choice

    def write(self, log, folder):
        """`log` has run and round from 0 and 1, the plays, and `sender` if the roles swap."""
        log = self.with_more_rows(self.relabelled(log.copy()))
        return self.saved(self.renamed(self.reordered(log)), folder)

    def relabelled(self, log):
        """In a way that keeps the labels' order, so that the plays can be compared."""
        states = self.pick([0, 1, 2], [1, 2, 3], ["blue", "NA", "red"], ["à", "é", "ü"])
        signals = self.pick([0, 1, 2], ["kiki", "none", "zaza"], ["a, b", "c; d", "e"])
        for name, labels in zip(PLAY, (states, signals, states), strict=True):
            log[name] = pd.Series([labels[i] for i in log[name]], dtype=object)
        if self.chance("reward"):
            lost, won = self.pick((0, 1), (-1, 1), (0.0, 10.0), ("FALSE", "TRUE"), ("miss", "hit"))
            log["reward"] = np.where(log.state == log.action, won, lost)
        if self.chance("measurements"):
            log["rt"], log["side"] = self.rng.random(len(log)), self.rng.integers(2, size=len(log))
        return log

    def with_more_rows(self, log):
        blank = self.pick("", "nobody", "N/A", "NaN")
        firsts = log[log["round"] == 1].assign(signal=blank, action=blank)
        extra = []
        if self.chance("a row before play"):
            extra.append(firsts.assign(round=0))
        if self.chance("unplayed rows"):
            extra += [firsts[::2].assign(round=log["round"].max() + i) for i in (1, 2)]
        log = pd.concat([log, *extra]).sort_values(["run", "round"], ignore_index=True)
        if not extra and self.chance("rounds from 0"):
            log["round"] -= 1
        if has_players := self.chance("a row for each player"):
            log = pd.concat([log.assign(player=1), log.assign(player=2)]).sort_index(kind="stable")
        self.has_counter = not self.chance("no counter", 0.2)
        if has_players and self.has_counter and self.chance("each player's own choice", 0.5):
            log["action"] = log.action.where(log.player == 2, "")
            log["signal"] = log.signal.where(log.player == 1, "")
        return log.reset_index(drop=True)

    def reordered(self, log):
        if self.chance("interleaved", asks=not self.has_counter):
            return log.sort_values(["round", "run"], kind="stable")
        if self.has_counter and self.chance("shuffled"):
            return log.sample(frac=1, random_state=self.rng)
        return log

    def renamed(self, log):
        self.runs = log.run.to_numpy()
        run = "Try" if self.chance("unusual run", 0.2, asks=True) else self.pick(*RUNS)
        counter = "t" if self.chance("unusual counter", 0.15, asks=True) else self.pick(*COUNTERS)
        self.columns = {"run": [run], "round": counter if self.has_counter else None}
        if self.chance("a run in two parts", asks=run == "episode" or "shuffled" in self.steps):
            outer = "lab" if self.chance("unusual part", asks=True) else "session"
            log = log.assign(**{outer: log.run // 4}, run=log.run % 4)
            self.columns["run"] = [outer, run]
        if "sender" in log:
            sender = "who" if self.chance("unusual sender", asks=True) else "Speaker"
            log, self.columns["sender"] = log.rename(columns={"sender": sender}), sender
        if self.chance("another condition", 0.15):
            log = pd.concat([log.assign(arm="main"), log[:50].assign(arm="pilot", run=99)])
            self.runs = np.append(self.runs, self.runs[:50])
            self.options["where"] = {"arm": "main"}
        log = log if self.has_counter else log.drop(columns="round")
        log = log.rename(columns={"run": run, "round": counter})
        form = self.pick("{}", "group.{}", "{} (see notes)", " {} ")
        log = log.rename(columns={name: form.format(name) for name in PLAY})
        return log[self.rng.permutation(log.columns)]

    def saved(self, log, folder):
        kind = self.pick(
            *["text"] * 4, "gzip", "json", "lines", "parquet", "frame", "files", "sheets"
        )
        path = folder / "log"
        if kind == "frame":
            return log
        if kind in ("json", "lines"):
            orient = "records" if kind == "lines" else self.pick("records", "columns", "split")
            log.reset_index(drop=True).to_json(path, orient=orient, lines=kind == "lines")
        elif kind == "parquet":
            log.astype(str).to_parquet(path, index=False)
        elif kind == "files":
            path.mkdir()
            for run, rows in log.groupby(self.runs):
                rows.to_csv(path / f"{run}.csv", index=False)
        elif kind == "sheets":
            with pd.ExcelWriter(path := folder / "log.xlsx") as book:
                pd.DataFrame({"seed": [1]}).to_excel(book, sheet_name="settings")
                for run, rows in log.groupby(self.runs):
                    rows.to_excel(book, sheet_name=f"run {run}", index=False)
        else:
            mark = self.pick(",", ";", "\t", "|")
            text = self.pick("", "Pilot, day 3\n\n", "# seed 1\n") + log.to_csv(
                sep=mark, index=False
            )
            if self.chance("a total"):
                text += "Total" + mark * (log.shape[1] - 1) + "\n"
            content = text.encode(self.pick("utf-8", "utf-8-sig", "utf-16", "cp1252"))
            path.write_bytes(gzip.compress(content) if kind == "gzip" else content)
        return path
