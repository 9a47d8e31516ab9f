"""The models written out as plainly as possible, sharing no code with the package.

Decimals have 50 digits and no practical limit on the exponent, so nothing here underflows.
"""

from collections import defaultdict
from decimal import Context, Decimal, setcontext
from fractions import Fraction
from functools import cache

from hypothesis import strategies as st

import dp

setcontext(Context(prec=50, Emin=-(10**8), Emax=10**8))
FORBIDDEN = float("-inf")


class Plain:
    """The Bellman recursion and the run of a policy, for any `outcomes`."""

    def __init__(self, model, exact=False):
        self.model = model
        self.number = Fraction if exact else lambda x: Decimal(x.numerator) / x.denominator
        self.discount = self.number(Fraction(getattr(model, "discount", 1)))
        for name in ("rising", "evidence", "reward", "outcomes", "action_values"):
            setattr(self, name, cache(getattr(self, name)))

    def rising(self, x, n):
        product, x = self.number(Fraction(1)), self.number(x)
        for i in range(n):
            product *= x + i
        return product

    def sequence(self, prior, s, f):
        return self.rising(prior[0], s) * self.rising(prior[1], f) / self.rising(sum(prior), s + f)

    def action_values(self, state, left):
        def q(action):
            outcomes = self.outcomes(state, action, left == 1)
            future = [self.value(after, left - 1) for _, after, _ in outcomes]
            terms = zip(outcomes, future, strict=True)
            return sum(p * (reward + self.discount * v) for (p, _, reward), v in terms)

        return q(0), q(1) if self.allows(state) else FORBIDDEN

    def value(self, state, left):
        return max(self.action_values(state, left)) if left else 0

    def preference(self, state, left):
        """1 if action 1 is better, -1 if action 0 is, and 0 for a tie."""
        zero, one = self.action_values(state, left)
        if one == FORBIDDEN:
            return -1
        margin = max(abs(zero), abs(one)) / 10**12
        return (one - zero > margin) - (zero - one > margin)

    def reachable(self, step):
        layer = {self.start}
        for _ in range(step):
            options = [(s, a) for s in layer for a in (0, 1)[: 1 + self.allows(s)]]
            layer = {after for s, a in options for _, after, _ in self.outcomes(s, a, False)}
        return layer

    def run(self, decide, horizon, events=None, rates=None):
        """The value, the expected number of actions 1, and the law of the last state.

        Whole histories are kept, and `decide(state, step)` is given their last `events` steps.
        """
        paths, value, ones = {(self.start, ()): 1.0}, 0.0, 0.0
        for step in range(horizon):
            following = defaultdict(float)
            for (state, history), mass in paths.items():
                seen = state
                if events is not None:
                    seen = (*(history.count(i) for i in range(4)), *state[4:])
                asks = float(decide(seen, step)) if self.allows(state) else 0.0
                ones += mass * asks
                for action, share in ((0, 1 - asks), (1, asks)):
                    for p, after, reward in self.outcomes(state, action, step == horizon - 1):
                        event = next((i for i in range(4) if after[i] > state[i]), None)
                        if rates and event is not None:
                            p = 1 - rates[event // 2] if event % 2 else rates[event // 2]
                        if share and p:
                            flow = mass * share * float(p)
                            value += flow * float(self.discount**step * reward)
                            following[after, (*history, event)[-events:] if events else ()] += flow
            paths = following
        law = defaultdict(float)
        for (state, _), mass in paths.items():
            law[state] += mass
        return value, ones, law


class PlainContingency(Plain):
    def __init__(self, model, exact=False):
        super().__init__(model, exact)
        self.turn = model.self_steps + model.agent_steps
        self.start = (0, 0, 0, 0, self.turn + 1)

    def evidence(self, s_a, f_a, s_b, f_b):
        model, p = self.model, self.number(self.model.p_present)
        agent = self.sequence(model.agent_prior, s_a, f_a)
        present = agent * self.sequence(model.background_prior, s_b, f_b)
        return p * present, (1 - p) * self.sequence(model.background_prior, s_a + s_b, f_a + f_b)

    def posterior(self, *counts):
        present, absent = self.evidence(*counts)
        return present / (present + absent)

    def reward(self, counts, last):
        if not last and self.model.objective != "entropy":
            return 0
        evidence = self.evidence(*counts)
        small, large = min(evidence) / sum(evidence), max(evidence) / sum(evidence)
        if self.model.objective == "accuracy":
            return large
        log_large = -small if small < Decimal("1e-24") else large.ln()
        return small * small.ln() + large * log_large if small else 0

    def allows(self, state):
        return self.model.interrupt or state[4] >= self.turn

    def outcomes(self, state, action, last):
        counts, z = state[:4], 1 if action else min(state[4] + 1, self.turn + 1)
        cost = self.number(self.model.vocalization_cost) * action
        if z <= self.model.self_steps:
            return [(1, (*counts, z), self.reward(counts, last) - cost)]
        found = []
        for index in (1, 0) if z <= self.turn else (3, 2):
            after = tuple(count + (i == index) for i, count in enumerate(counts))
            chance = sum(self.evidence(*after)) / sum(self.evidence(*counts))
            found.append((chance, (*after, z), self.reward(after, last)))
        return found


class PlainBandit(Plain):
    start = (0, 0, 0, 0)
    evidence = reward = staticmethod(lambda: None)

    def allows(self, state):
        return True

    def outcomes(self, state, action, last):
        alpha, beta = self.model.prior_b if action else self.model.prior_a
        s, f = state[2 * action : 2 * action + 2]
        rate = self.number((alpha + s) / (alpha + beta + s + f))
        lost, won = ([n + (i == 2 * action + k) for i, n in enumerate(state)] for k in (1, 0))
        return [(1 - rate, tuple(lost), 0), (rate, tuple(won), 1)]


strengths = st.sampled_from([1, 1, 2, 7, 0.5, 0.01, "10/3", 5000])
priors = st.tuples(strengths, strengths)


@st.composite
def contingencies(draw, objectives=("entropy", "final-entropy", "accuracy")):
    beta = strengths.map(lambda x: (x, x)) if draw(st.booleans()) else priors
    return dp.Contingency(
        self_steps=draw(st.integers(1, 4)),
        agent_steps=draw(st.integers(1, 4)),
        p_present=draw(st.sampled_from([0.5, 0.5, 0.5, 0.1, "2/3", 1e-9, 0, 1])),
        agent_prior=draw(beta),
        background_prior=draw(beta),
        interrupt=draw(st.booleans()),
        objective=draw(st.sampled_from(objectives)),
        vocalization_cost=draw(st.sampled_from([0, 0, 0.003, 0.05])),
        discount=draw(st.sampled_from([1, 1, 0.9, 0.3])),
    )
