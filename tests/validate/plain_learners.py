"""Learners, right and faulty, that share no code with the package."""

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


class WithArrays:
    """The README's learner, mended. Its weights may be of any dtype, and clipped from below."""

    discount, initial_weight, dtype, least, cutoff = 0.9, 1.0, np.float64, 0.0, 0.0

    def __init__(self, situations, options, rng):
        self.weights = np.full((situations, options), self.initial_weight, self.dtype)
        self.rng = rng

    def choose(self, situation):
        totals = self.weights[situation].cumsum()
        return totals.searchsorted(self.rng.random() * totals[-1])

    def learn(self, situation, choice, payoff):
        row = self.weights[situation]
        row *= self.discount
        if self.cutoff:
            row[row < self.cutoff] = 0
        row[choice] += payoff
        if self.least:
            np.maximum(row, self.least, out=row)


class Normalises(WithArrays):
    """It draws in its dtype. What rounding leaves of the probability goes to the last option."""

    def choose(self, situation):
        row = self.weights[situation]
        if not row.any():
            return int(self.rng.random() * len(row))
        totals = (row / row.sum()).cumsum()
        return min(totals.searchsorted(self.rng.random(dtype=self.dtype), "right"), len(row) - 1)


class Smooths(Plain):
    """It adds a little to each weight, so as never to divide by 0."""

    def choose(self, situation):
        odds = [weight + 1e-12 for weight in self.rows[situation]]
        return random.Random(self.rng.random()).choices(range(len(odds)), odds)[0]


class InLogarithms(Plain):
    """Real arithmetic: nothing underflows."""

    def __init__(self, situations, options, rng):
        self.rows, self.rng = [[0.0] * options for _ in range(situations)], rng

    def odds(self, situation):
        largest = max(self.rows[situation])
        return [math.exp(each - largest) for each in self.rows[situation]]

    def learn(self, situation, choice, payoff):
        row = self.rows[situation] = [w + math.log(self.discount) for w in self.rows[situation]]
        if payoff:
            row[choice] = math.log1p(math.exp(row[choice]))


# Right learners that differ once a row has shrunk.
STYLES = {
    "float64": WithArrays,
    "float32": plain(WithArrays, dtype=np.float32),
    "float32 probabilities": plain(Normalises, dtype=np.float32),
    "clipped at 1e-12": plain(WithArrays, least=1e-12),
    "cut at 1e-300": plain(Normalises, cutoff=1e-300),
    "1e-12 added": Smooths,
    "logarithms": InLogarithms,
}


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


class Clips(Plain):
    least = 1e-12

    def learn(self, situation, choice, payoff):
        super().learn(situation, choice, payoff)
        self.rows[situation] = [max(weight, self.least) for weight in self.rows[situation]]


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


class BushMosteller(Plain):
    rate, penalty = 0.1, 0.0

    def learn(self, situation, choice, payoff):
        row, share = self.rows[situation], self.rate if payoff else self.penalty
        aims = [(j == choice) == payoff for j in range(len(row))]
        self.rows[situation] = [
            (1 - share) * weight / sum(row) + share * aim / sum(aims)
            for weight, aim in zip(row, aims, strict=True)
        ]


class QLearning(Plain):
    initial_weight, rate, temperature = 0.0, 0.1, 1.0

    def odds(self, situation):
        return [math.exp(value / self.temperature) for value in self.rows[situation]]

    def learn(self, situation, choice, payoff):
        self.rows[situation][choice] += self.rate * (payoff - self.rows[situation][choice])


class Greedy(QLearning):
    def odds(self, situation):
        best = [value == max(self.rows[situation]) for value in self.rows[situation]]
        return [0.9 * each / sum(best) + 0.1 / len(best) for each in best]


class Reinforce(QLearning):
    baseline = 0.0

    def learn(self, situation, choice, payoff):
        odds, step = self.odds(situation), self.rate * (payoff - self.baseline)
        for option, each in enumerate(odds):
            self.rows[situation][option] += step * ((option == choice) - each / sum(odds))


class Thompson(Plain):
    def __init__(self, situations, options, rng):
        self.counts, self.rng = np.ones((situations, 2, options)), rng

    def choose(self, situation):
        return self.rng.beta(*self.counts[situation]).argmax()

    def learn(self, situation, choice, payoff):
        self.counts[situation, 1 - payoff, choice] += 1


# No fault of a Roth-Erev learner is the right name for any of these.
OTHER_RULES = {
    "Q-learning, temperature 1": QLearning,
    "Q-learning, temperature 0.1": plain(QLearning, temperature=0.1),
    "Q-learning from values of 1, temperature 0.3": plain(
        QLearning, temperature=0.3, initial_weight=1.0
    ),
    "Q-learning, 10% exploration": Greedy,
    "Bush-Mosteller, rate 0.1": BushMosteller,
    "Bush-Mosteller, penalty 0.02": plain(BushMosteller, penalty=0.02),
    "REINFORCE, rate 0.1": Reinforce,
    "REINFORCE, rate 2": plain(Reinforce, rate=2.0),
    "REINFORCE, rate 0.5, baseline 0.3": plain(Reinforce, rate=0.5, baseline=0.3),
    "Thompson sampling": Thompson,
}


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


def seeded_log(seeds, runs=100, rounds=30, in_step=True, offset=0):
    """A log in which `seeds(run)` gives the seeds of nature, the sender and the receiver.

    Each draws one number a round, but if not `in_step`, nature draws a thousand.
    """
    rows = []
    for run in range(runs):
        nature, first, second = (np.random.default_rng(seed + offset) for seed in seeds(run))
        sender, receiver = Plain(3, 3, first), Plain(3, 3, second)
        for _ in range(rounds):
            state = int(nature.random(1 if in_step else 1000)[0] * 3)
            signal = sender.choose(state)
            action = receiver.choose(signal)
            sender.learn(state, signal, action == state)
            receiver.learn(signal, action, action == state)
            rows.append({"run": run, "state": state, "signal": signal, "action": action})
    return rows


_OTHER, _ANOTHER = 10**4, 2 * 10**4
# The seeds of nature, the sender and the receiver in run r, and how the verdict names the fault.
SHARED_SEEDS = {
    "nature and the sender": (
        lambda r: (r, r, r + _OTHER),
        "nature and the sender share a seed(:|, or)",
    ),
    "nature and the receiver": (lambda r: (r, r + _OTHER, r), "nature and the receiver share"),
    "the two players": (lambda r: (r + _OTHER, r, r), "the two players share a seed(:|, or)"),
    "all three": (lambda r: (r, r, r), "nature and the sender share .*; .*the receiver's action"),
    "every run": (lambda r: (1, 2, 3), "runs share a seed"),
    "the players, in every run": (lambda r: (r + _OTHER, 1, 2), "runs share a seed"),
    "every eighth run": (lambda r: (r % 8, r % 8 + _OTHER, r % 8 + _ANOTHER), "runs share a seed"),
    "the receiver and the next run's sender": (
        lambda r: (r + _OTHER, r, r + 1),
        "the two players share a seed, a run apart",
    ),
    "nature and the next run's sender": (
        lambda r: (r + 1, r, r + _OTHER),
        "nature and the sender share a seed, a run apart",
    ),
}
