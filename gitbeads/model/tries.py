"""A try: one go of an agent at an issue, which a run has started. It is stored as an attempt."""

from __future__ import annotations

from gitbeads.model.text import count
from gitbeads.model.types import Document, Record, Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from gitbeads.model.shapes import Cost, Totals

#: The actor of a run, unless another is named. It is the same on every machine.
ACTOR = "runner"
#: These start the name of a try's session, and of its branch.
SESSION, BRANCH = "beads-try-", "run/"
#: How its agent's prompt begins.
PROMPT = "`git beads run` has given you the issue"

# How a try ends. `GIVEN_UP` is no try, but the note that there will be no more.
HANDED_IN, FAILED, UNCHANGED, PUT_ASIDE = "handed in", "failed", "unchanged", "put aside"
ASKED, STOPPED, GIVEN_UP = "asked", "stopped", "given up"
#: The task or the default branch has changed under it.
OVERTAKEN = "overtaken"
#: Those that count against the issue.
COUNTED = (HANDED_IN, FAILED, UNCHANGED, PUT_ASIDE, OVERTAKEN)
FAILURES = (FAILED, UNCHANGED, GIVEN_UP)

_AMOUNTS = ("seconds", "input_tokens", "output_tokens", "usd")


def of(attempt: Value) -> Document:
    """An attempt's facts as a try; none if it is not one."""
    facts = attempt.get("try") if isinstance(attempt, dict) else None
    return facts if isinstance(facts, dict) else {}


def in_order(record: Record) -> list[tuple[int, str, Document]]:
    """(time, actor, facts) of each."""
    held = (one for key, one in record.items() if key.startswith("attempt/"))
    found = [(time, actor, facts) for time, actor, value in held if (facts := of(value))]
    return sorted(found, key=lambda one: one[0])


def counted(record: Record) -> list[Document]:
    """Those since it was last given up on, or was rejected or reopened by somebody else."""
    every = in_order(record)
    since, by, _ = record.get("closed", (0, "", None))
    if any(by == actor for _, actor, _ in every):
        since = 0
    since = max([since, *(time for time, _, facts in every if facts.get("last"))])
    return [facts for time, _, facts in every if time > since and facts.get("outcome") in COUNTED]


def amount(facts: Value, name: str) -> float | None:
    """None where it was not reported. A remote may have written anything."""
    value = facts.get(name)
    return value if type(value) in (int, float) and 0 <= value < 1e15 else None


def cost_of(facts: Document) -> Cost:
    cost: Value = {name: amount(facts, name) for name in _AMOUNTS}
    return cost  # type: ignore[no-any-return]


def add_up(costs: Iterable[Document | Cost]) -> Totals:
    every = [one for one in costs if one.get("outcome") != GIVEN_UP]
    totals: Value = {"tries": len(every)}
    for name in _AMOUNTS:
        known = [value for one in every if (value := amount(one, name)) is not None]
        totals[name] = round(sum(known), 6) if known else None
    totals["without_tokens"] = sum(amount(one, "input_tokens") is None for one in every)
    totals["without_usd"] = sum(amount(one, "usd") is None for one in every)
    return totals  # type: ignore[no-any-return]


def spent(attempts: Iterable[Value]) -> Totals:
    """What those of an issue's attempts that are tries have cost."""
    return add_up(filter(None, map(of, attempts)))


def clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60}h{minutes % 60:02}m"
    return f"{minutes}m{rest:02}s" if minutes else f"{rest}s"


def in_words(cost: Value) -> str:
    """A `Cost`, or `Totals`."""
    seconds, read, written, usd = (amount(cost, name) for name in _AMOUNTS)
    parts = [count(cost["tries"], "try", "tries")] if type(cost.get("tries")) is int else []
    parts.append("time unknown" if seconds is None else clock(seconds))
    parts.append("tokens unknown" if read is None else f"{read + (written or 0):,.0f} tokens")
    if read is not None and amount(cost, "without_tokens"):
        parts[-1] += f" (unknown for {cost['without_tokens']})"
    parts.append("cost unknown" if usd is None else f"${usd:,.{4 if 0 < usd < 0.01 else 2}f}")
    if usd is not None and amount(cost, "without_usd"):
        parts[-1] += f" (unknown for {cost['without_usd']})"
    return ", ".join(parts)
