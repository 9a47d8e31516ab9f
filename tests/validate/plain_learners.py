"""Roth-Erev learners in plain float64, right and faulty, that share no code with the package."""

import math
import random

import numpy as np

COLUMNS = ("run", "round", "state", "signal", "action", "reward")


class Plain:
    discount, initial_weight = 0.9, 1.0

    def __init__(self, situations, options, rng):
        self.rows = [[self.initial_weight] * options for _ in range(situations)]
        self.rng = rng

    def odds(self, situation):
        return self.rows[situation]

    def choose(self, situation):
        odds = self.odds(situation)
        left = self.rng.random() * sum(odds)
        for option, weight in enumerate(odds):
            left -= weight
            if left < 0:
                return option
        return int(self.rng.random() * len(odds))

    def learn(self, situation, choice, payoff):
        row = self.rows[situation] = [weight * self.discount for weight in self.rows[situation]]
        row[choice] += payoff


def plain(base=Plain, **settings):
    return type(base.__name__, (base,), settings)


class EveryRow(Plain):
    def learn(self, situation, choice, payoff):
        self.rows = [[weight * self.discount for weight in row] for row in self.rows]
        self.rows[situation][choice] += payoff


class ChosenOnly(Plain):
    def learn(self, situation, choice, payoff):
        self.rows[situation][choice] = self.rows[situation][choice] * self.discount + payoff


class AfterPayoff(Plain):
    def learn(self, situation, choice, payoff):
        self.rows[situation][choice] += payoff
        super().learn(situation, choice, 0)


class NotOnMiss(Plain):
    def learn(self, situation, choice, payoff):
        if payoff:
            super().learn(situation, choice, payoff)


class Explores(Plain):
    def choose(self, situation):
        if self.rng.random() < 0.05:
            return int(self.rng.random() * len(self.rows[0]))
        return super().choose(situation)


class Softmax(Plain):
    def odds(self, situation):
        return [math.exp(weight) for weight in self.rows[situation]]


class NeverLearns(Plain):
    def learn(self, situation, choice, payoff):
        pass


class Biased(Plain):
    def odds(self, situation):
        first, *rest = self.rows[situation]
        return [1.2 * first, *rest]


class Switches(Plain):
    discount = 0.0

    def learn(self, situation, choice, payoff):
        options = range(len(self.rows[0]))
        self.rows[situation] = [float((option == choice) == payoff) for option in options]


class Truncates(Plain):
    cutoff = 1e-3

    def learn(self, situation, choice, payoff):
        super().learn(situation, choice, 0)
        row = self.rows[situation] = [w * (w >= self.cutoff) for w in self.rows[situation]]
        row[choice] += payoff


class Inhibits(Plain):
    """A success weakens the same option in the other rows."""

    def learn(self, situation, choice, payoff):
        for other, row in enumerate(self.rows):
            row[choice] *= 0.8 if payoff and other != situation else 1
        super().learn(situation, choice, payoff)


class Sticks(Plain):
    last = None

    def choose(self, situation):
        if self.last is None or self.rng.random() > 0.02:
            self.last = super().choose(situation)
        return self.last


class Lags(Plain):
    pending = None

    def learn(self, *experience):
        if self.pending:
            super().learn(*self.pending)
        self.pending = experience


class SeedsItself(Plain):
    def __init__(self, situations, options, rng):
        super().__init__(situations, options, random.Random(int(rng.integers(20))))


class Averages(Plain):
    """Bush and Mosteller's rule."""

    def learn(self, situation, choice, payoff):
        if payoff:
            super().learn(situation, choice, 0.2 * sum(self.rows[situation]))


def told_the_answer():
    """Makers of a sender, and of a receiver that sees its state."""
    seen = [0]

    class Sender(Plain):
        def choose(self, situation):
            seen[0] = situation
            return super().choose(situation)

    class Told(Plain):
        def learn(self, situation, choice, payoff):
            super().learn(situation, seen[0], 1)

    return Sender, Told


# The sender's maker, the receiver's, and how the verdict should name the fault, if it is known.
FAULTS = {
    "discounting every row": (EveryRow, EveryRow, "both players, discounting every row"),
    "discounting only the chosen entry": (ChosenOnly, ChosenOnly, "both players, .* the chosen"),
    "discounting after adding the payoff": (AfterPayoff, AfterPayoff, "both players, .* after add"),
    "no discounting on failure": (NotOnMiss, NotOnMiss, "both players, no discounting after a m"),
    "discount 0.95 for 0.9": (*[plain(discount=0.95)] * 2, r"both players, discount 0\.9[456]"),
    "initial weight 2 for 1": (*[plain(initial_weight=2.0)] * 2, "both players, initial weight"),
    "5% exploration": (Explores, Explores, r"both players, [45][.\d]*% exploration"),
    "softmax at temperature 1": (Softmax, Softmax, "both players, softmax"),
    "a receiver that never learns": (Plain, NeverLearns, "the receiver, never learning"),
    "a receiver that is told the answer": (*told_the_answer(), "the receiver, adding 1 to the r"),
    "the first option's weight counts 1.2 times": (Biased, Biased, "both players, a bias"),
    "Win-Stay/Lose-Switch, at discount 0": (Switches, Switches, "both players, Win-Stay/Lose-Sw"),
    "a success weakens that option in other rows by 20%": (Inhibits, Inhibits, None),
    "repeating the last round's choice 2% of the time": (Sticks, Sticks, None),
    "learning one round late": (Lags, Lags, None),
    "only 20 different random streams": (SeedsItself, SeedsItself, None),
    "Bush-Mosteller learning": (Averages, Averages, None),
}


def logged(make=Plain, runs=40, rounds=50, states=3, signals=3, seed=1):
    """A log as a list of dicts."""
    rng, rows = np.random.default_rng(seed), []
    for run in range(runs):
        sender, receiver = make(states, signals, rng), make(signals, states, rng)
        for number, state in enumerate(rng.integers(states, size=rounds).tolist(), 1):
            signal = sender.choose(state)
            action = receiver.choose(signal)
            reward = int(action == state)
            sender.learn(state, signal, reward)
            receiver.learn(signal, action, reward)
            values = run, number, state, signal, action, reward
            rows.append(dict(zip(COLUMNS, values, strict=True)))
    return rows
