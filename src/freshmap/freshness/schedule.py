"""When each page falls due. The site's evidence moves due times, and never a TTL.

Pages change together, in deploys. So due times are kept spread out, which makes the fetches a
steady sample of the site, and when the sample shows a surprise the crawl runs ahead.
"""

from dataclasses import dataclass, field
from enum import StrEnum

from freshmap.freshness.ttl import AdaptiveTTL, TTLPolicy, TTLState

HISTORY = 10
_BLOCKED_SECONDS = 86400  # How long robots.txt is trusted.
_GOLDEN = 0.6180339887498949  # Its multiples spread evenly, however many there are.

PROBE = 3  # Pages fetched early after one surprise.
WINDOW = 10  # A second surprise within this many quiet pages means a deploy.
ALL_CLEAR = 30  # Quiet pages in a row, found unchanged, that end the run.


class Outcome(StrEnum):
    """What a visit found."""

    NEW = "new"
    UNCHANGED = "unchanged"
    TEMPLATE = "template"
    CONTENT = "content"
    FAILED = "failed"
    BLOCKED = "blocked"


@dataclass(slots=True)
class Plan:
    """A page's schedule. `history` holds its last visits: time, outcome, and the TTL after."""

    state: TTLState | None = None
    due_at: float = 0.0
    hub: float = 0.0  # How steadily its content brings new URLs, from 0 to 2.
    history: list[tuple[float, str, int | None]] = field(default_factory=list)

    @property
    def is_quiet(self) -> bool:
        """Whether a change would be a surprise. One on a busy front page is not."""
        return all(outcome != Outcome.CONTENT for _, outcome, _ in self.history[-3:])


class Planner:
    """Plans visits within one set of bounds, by their own policy or the user's."""

    def __init__(self, bounds: AdaptiveTTL, policy: TTLPolicy | None = None) -> None:
        self.bounds, self._policy = bounds, policy or bounds

    def after(
        self, plan: Plan, page: int, now: float, outcome: Outcome, *, found_urls: bool = False
    ) -> Plan:
        """Return the plan after a visit. `page` is any number that is the page's own."""
        state, hub = plan.state, plan.hub
        if outcome is Outcome.FAILED:
            wait = self._back_off(plan, now)
        elif outcome is Outcome.BLOCKED:
            wait = _BLOCKED_SECONDS
        else:
            if state is None:
                state = self._policy.first(now)
            else:
                state = self._policy.next(state, now, outcome is Outcome.CONTENT)
            state = TTLState(self.bounds.clamp(state.ttl), now)
            hub = round(hub / 2 + found_urls, 2) if hub > 0.1 else float(found_urls)
            wait = _spread(plan, state.ttl, page * _GOLDEN % 1, now) / (1 + hub)
        history = [*plan.history[1 - HISTORY :], (now, outcome.value, state.ttl if state else None)]
        wait = min(max(wait, self.bounds.min_ttl), self.bounds.max_ttl)
        return Plan(state, now + wait, hub, history)

    def within_bounds(self, plan: Plan, now: float) -> Plan:
        """Refit a plan that was made under other bounds, or before the clock was set back."""
        last = min(plan.history[-1][0], now) if plan.history else now
        state, wait = plan.state, plan.due_at - (plan.history[-1][0] if plan.history else now)
        if state:
            ttl = self.bounds.clamp(state.ttl)
            state, wait = TTLState(ttl, state.fetched_at), wait * ttl / state.ttl
        wait = min(max(wait, self.bounds.min_ttl), self.bounds.max_ttl)
        return Plan(state, last + wait, plan.hub, plan.history)

    def _back_off(self, plan: Plan, now: float) -> float:
        """Wait twice as long as after the failure before, from the minimum TTL."""
        if not plan.history or plan.history[-1][1] != Outcome.FAILED:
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
    if -early > before / 2:  # After a long stop, all pages are visited together.
        return ttl * (1 - phase)
    return ttl - phase * max(ttl - before, 0)


@dataclass(slots=True)
class Lookout:
    """Watches one site's quiet pages for signs of a deploy."""

    calm: int = WINDOW  # Quiet pages found unchanged since the last surprise.
    ahead: int = 0  # Pages still to fetch ahead of their turn.
    since: float = 0.0  # Only pages last fetched before this can tell more.

    def note(self, now: float, *, changed: bool) -> None:
        """Hear of a visit to a quiet page."""
        if not changed:
            self.calm, self.ahead = self.calm + 1, max(self.ahead - 1, 0)
            return
        if not self.ahead:
            self.since = now
        is_deploy = self.calm < WINDOW or self.ahead > 0
        self.calm, self.ahead = 0, ALL_CLEAR if is_deploy else PROBE
