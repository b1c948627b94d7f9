"""Revisit scheduling: when each page is next due. Site-wide signs move due times, not TTLs.

Pages change together, in deploys. So due times are kept spread out, which makes the fetches a
steady sample of the site, and when pages that rarely change do, others are fetched early.
"""

from dataclasses import dataclass, field
from enum import StrEnum
from itertools import takewhile
from typing import NamedTuple

from freshmap.freshness.ttl import AdaptiveTTL, TTLPolicy, TTLState
from freshmap.records import Edit

HISTORY = 10
_BLOCKED_SECONDS = 86400  # How long robots.txt is trusted.
_GOLDEN = 0.6180339887498949  # Its multiples spread evenly, however many there are.

WINDOW = 20  # Two changes within this many visits to quiet pages mean a deploy.
ALL_CLEAR = 50  # Quiet pages in a row, found unchanged, that end early fetching.
COVERED_TIMES = 6  # How much longer a page waits while an honest sitemap covers it.
_ON_TIME = 60  # Seconds late.


class VisitOutcome(StrEnum):
    """What a visit found."""

    NEW = "new"
    UNCHANGED = "unchanged"
    TEMPLATE = "template"
    CONTENT = "content"
    FAILED = "failed"
    BLOCKED = "blocked"


_HELD = (VisitOutcome.FAILED, VisitOutcome.BLOCKED)


class Classification(NamedTuple):
    """The result of change detection for one visit."""

    outcome: VisitOutcome
    edits: tuple[Edit, ...] = ()


Past = tuple[float, str, int | None]
"""A visit's time, its outcome, and the TTL after it."""


@dataclass(slots=True)
class Plan:
    """A page's schedule. `history` holds its last visits."""

    state: TTLState | None = None
    due_at: float = 0.0
    earliest: float = 0.0  # A deploy never brings the visit before this.
    hub: float = 0.0  # How steadily its content brings new URLs, from 0 to 2.
    history: list[Past] = field(default_factory=list)


class Planner:
    """Plans revisits within TTL bounds, by the adaptive policy or the user's."""

    def __init__(self, bounds: AdaptiveTTL, policy: TTLPolicy | None = None) -> None:
        self.bounds, self._policy = bounds, policy

    def after(
        self,
        plan: Plan,
        page: int,
        now: float,
        outcome: VisitOutcome,
        *,
        found_urls: bool = False,
        first_ttl: float | None = None,
        is_covered: bool = False,
    ) -> Plan:
        """Return the plan after a visit. `page` is any number that is the page's own.

        A sitemap may suggest `first_ttl`, and one that `is_covered` will tell of its next change.
        """
        state, hub = plan.state, plan.hub
        if outcome is VisitOutcome.FAILED:
            wait = self._back_off(plan, now)
        elif outcome is VisitOutcome.BLOCKED:
            wait = _BLOCKED_SECONDS
        else:
            if state is None and first_ttl and not self._policy:
                state = TTLState(self.bounds.clamp(first_ttl), now)
            elif state is None:
                state = (self._policy or self.bounds).first(now)
            else:
                state = self._next(state, now, outcome is VisitOutcome.CONTENT, now >= plan.due_at)
            state = TTLState(self.bounds.clamp(state.ttl), now)
            hub = round(hub / 2 + found_urls, 2) if hub > 0.1 else float(found_urls)
            wait = _spread(plan, state.ttl, page * _GOLDEN % 1, now) / (1 + hub)
        history = [*plan.history[1 - HISTORY :], (now, outcome.value, state.ttl if state else None)]
        planned = self._plan(state, now, wait, hub, history)
        if is_covered and outcome not in _HELD and not self._policy:
            planned.due_at += (planned.due_at - now) * (COVERED_TIMES - 1)
        return planned

    def _next(self, state: TTLState, now: float, changed: bool, was_due: bool) -> TTLState:
        if self._policy:
            return self._policy.next(state, now, changed)
        # A visit that only spreading made early counts in full, or the spread would come undone.
        last = TTLState(state.ttl, now - state.ttl) if was_due else state
        return self.bounds.next(last, now, changed)

    def is_quiet(self, plan: Plan) -> bool:
        """Tell whether a page rarely changes, so that a change may be a sign of a deploy."""
        changes = sum(outcome == VisitOutcome.CONTENT for _, outcome, _ in plan.history)
        has_long_ttl = plan.state is not None and plan.state.ttl * 2 >= self.bounds.max_ttl
        return not changes or (changes <= 2 and has_long_ttl)

    def within_bounds(self, plan: Plan, now: float) -> Plan:
        """Refit a plan that was made under other bounds, or before the clock was set back."""
        visited_at = plan.history[-1][0]
        last, state, wait = min(visited_at, now), plan.state, plan.due_at - visited_at
        if state:
            ttl = self.bounds.clamp(state.ttl)
            state, wait = TTLState(ttl, min(state.fetched_at, now)), wait * ttl / state.ttl
        history = [(min(at, now), outcome, ttl) for at, outcome, ttl in plan.history]
        return self._plan(state, last, wait, plan.hub, history)

    def _plan(
        self, state: TTLState | None, now: float, wait: float, hub: float, history: list[Past]
    ) -> Plan:
        due_at = now + min(max(wait, self.bounds.min_ttl), self.bounds.max_ttl)
        is_held = history[-1][1] in _HELD
        return Plan(state, due_at, due_at if is_held else now + self.bounds.min_ttl, hub, history)

    def _back_off(self, plan: Plan, now: float) -> float:
        """Return the delay after a failure: the minimum TTL, doubled with each failure in a row."""
        if not plan.history or plan.history[-1][1] != VisitOutcome.FAILED:
            return self.bounds.min_ttl
        last = plan.history[-1][0]
        return 2 * (plan.due_at - last) if now >= plan.due_at else plan.due_at - last


def _spread(plan: Plan, ttl: int, phase: float, now: float) -> float:
    """Return the time to a page's next visit, so that pages stay evenly spread over their TTL."""
    if plan.state is None:
        return ttl * (1 - phase)
    before, early = plan.state.ttl, plan.due_at - now
    if early > 0:  # Visited ahead of its turn, it keeps its place.
        return min(early, before) * ttl / before
    wait = ttl - phase * max(ttl - before, 0)
    # Pages that are visited together, after a stop or after a deploy, go back to their places.
    return wait if -early < min(_ON_TIME, before / 2) else (wait + early) % ttl or ttl


@dataclass(slots=True)
class DeployDetector:
    """Detects a deploy from changes on a site's quiet pages, and then has pages fetched early."""

    calm: int = WINDOW  # Quiet pages found unchanged since one last changed.
    surprised_by: int | None = None
    ahead: int = 0  # Pages still to fetch ahead of their turn.
    since: float = 0.0  # Only pages last fetched before this can tell more.

    def note(self, page: int, now: float, *, changed: bool) -> None:
        """Record a visit to a quiet page."""
        if not changed:
            self.calm, self.ahead = self.calm + 1, max(self.ahead - 1, 0)
            return
        if self.ahead or (self.calm < WINDOW and page != self.surprised_by):
            self.since = self.since if self.ahead else now
            self.ahead = ALL_CLEAR
        self.calm, self.surprised_by = 0, page


_UNITS = (("d", 86400), ("h", 3600), ("m", 60))


def format_duration(seconds: float) -> str:
    """Format seconds as a short duration, such as `1.5h`."""
    unit, size = next(((unit, size) for unit, size in _UNITS if seconds >= size), ("s", 1))
    return f"{round(seconds / size, 1):g}{unit}"


def explain(plan: Plan, bounds: AdaptiveTTL) -> str:
    """Return the sentences with which `show` explains a page's TTL."""
    outcomes = [outcome for _, outcome, _ in reversed(plan.history)]
    if outcomes[0] == VisitOutcome.FAILED:
        wait = format_duration(max(plan.due_at - plan.history[-1][0], 0))
        return (
            f"The last visit failed, and the next is due {wait} after it."
            " Each wait is twice the one before, and the TTL stays."
        )
    if outcomes[0] == VisitOutcome.BLOCKED or plan.state is None:
        return "It may not be fetched now. That is looked at again each day."
    ttl = plan.state.ttl
    quiet = VisitOutcome.UNCHANGED, VisitOutcome.TEMPLATE
    unchanged = len(list(takewhile(quiet.__contains__, outcomes)))
    if len(outcomes) == 1:
        why = "it has been fetched once, so this is the initial TTL"
    elif unchanged:
        visits = "visit" if unchanged == 1 else f"{unchanged} visits"
        why = f"the last {visits} found no change of content, which lengthens it"
    elif outcomes[0] == VisitOutcome.CONTENT:
        changes = outcomes.count(VisitOutcome.CONTENT)
        why = f"{changes} of the last {len(outcomes)} visits found new content, which shortens it"
    else:
        why = "it has just come back"
    bound = {bounds.min_ttl: ", the minimum", bounds.max_ttl: ", the maximum"}.get(ttl, "")
    return f"{format_duration(ttl)}{bound}: {why}. {_explain_wait(plan, ttl)}"


def _explain_wait(plan: Plan, ttl: int) -> str:
    """Account for the time from the last visit to the next, which is seldom the TTL itself."""
    wait = max(plan.due_at - plan.history[-1][0], 0)
    due = f"It is due {format_duration(wait)} after its last visit"
    if format_duration(wait) == format_duration(ttl):
        return f"{due}."
    if wait > ttl:
        return f"{due}: its sitemap's dates have proved honest, so it waits longer."
    hub = "its content brings new URLs, and " if plan.hub >= 0.25 else ""
    return (
        f"{due}, which is {format_duration(ttl - wait)} early: {hub}visits are spread over the TTL,"
        " and brought forward when the site is deployed."
    )
