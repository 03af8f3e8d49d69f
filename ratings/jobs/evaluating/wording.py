"""An evaluation's findings in plain words."""

from collections import defaultdict
from collections.abc import Iterator

from ratings.domain.evaluation import Advice, Choice, Lead, Measure
from ratings.jobs.evaluating.contest import BASELINES, outcome
from ratings.jobs.evaluating.splitting import FEWEST_ITEMS

ROUGH_BELOW_ITEMS = 100

_RELATIONS = {"better": "better than", "worse": "worse than", "unclear": "about as well as"}


def too_little(ratings: int, items: int) -> str:
    if not ratings:
        return "There are no ratings to evaluate yet; add some with `ratings import`."
    return (
        f"There are too few ratings to evaluate: that takes {FEWEST_ITEMS} items with ratings both to learn from and"
        f" to test on, and this catalog has {items}. Try again when more items have several ratings each."
    )


def verdict(method: str, leads: list[Lead], items: int) -> str:
    sentences = [
        "We hid some ratings, and scored the items without them.",
        f"Our estimates predicted the hidden ratings {_against(leads, 'mean', 'squared_error')}.",
        f"This catalog's ranking put the items in order {_against(leads, method, 'rank_correlation')}.",
        f"It picked the best tenth of them {_against(leads, method, 'top_tenth')}.",
    ]
    if items < ROUGH_BELOW_ITEMS:
        sentences.append(f"With only {items} items to test on, the figures are rough and real differences can hide.")
    return " ".join(sentences)


def recommendation(advice: Advice, catalog: str) -> str:
    current, chosen, gain, trials = advice.current, advice.chosen, advice.held_out_gain, advice.trials
    keep = "Keep the defaults" if current == Choice() else "Keep the current settings"
    if not trials:
        return f"{keep}: there are too few ratings to try others."
    if len(trials) == 1:
        return f"{keep}: with too few dates and a prior that you set yourself, there are no others to try."
    if gain is None:
        undated = len({trial.settings.half_life_days for trial in trials}) == 1
        note = " Giving older ratings less weight was not tried, as too few have old dates." if undated else ""
        return f"{keep}: no other settings predicted clearly better.{note}"
    options, effects = zip(*_changes(current, chosen), strict=True)
    change = " and ".join(effects)
    if advice.recommended != chosen:
        return f"{keep}: {change} looked better at first, but did worse on the hidden ratings."
    support = "confirm it" if outcome(gain) == "better" else "lean the same way, though that may be chance"
    return (
        f"{change.capitalize()} predicted best, and the hidden ratings {support}."
        f" To do that, run `ratings catalog set {catalog} {' '.join(options)}`."
    )


def _changes(current: Choice, chosen: Choice) -> Iterator[tuple[str, str]]:
    """Each change as an option of the command, and in words."""
    if (days := chosen.half_life_days) != current.half_life_days:
        if days:
            yield f"--half-life-days {days:g}", f"halving a rating's weight every {days:g} days"
        else:
            yield "--half-life-days none", "giving old ratings their full weight"
    if chosen.popularity != current.popularity:
        if chosen.popularity:
            yield "--popularity true", "taking an item's number of ratings as a sign of its quality"
        else:
            yield "--popularity false", "no longer taking an item's number of ratings as a sign of its quality"


def _against(leads: list[Lead], method: str, measure: Measure) -> str:
    """The commonest outcome comes last, and needs no names."""
    names = defaultdict(list)
    for lead in leads:
        if (lead.method, lead.measure) == (method, measure):
            names[_RELATIONS[lead.outcome]].append(f"the {BASELINES[lead.baseline].label}")
    *rarer, commonest = sorted(names, key=lambda relation: len(names[relation]))
    if not rarer:
        return f"{commonest} every other formula"
    others = "the other formulas" if len(names[commonest]) > 1 else names[commonest][0]
    clauses = [f"{relation} {' and '.join(names[relation])}" for relation in rarer]
    return f"{', '.join(clauses)}, and {commonest} {others}"
