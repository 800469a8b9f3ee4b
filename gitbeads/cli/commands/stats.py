"""`stats`: the state of the work in numbers."""

from __future__ import annotations

from collections.abc import Iterator

from gitbeads.cli import charts, render
from gitbeads.cli.app import App
from gitbeads.cli.options import FILTERS, none_found
from gitbeads.cli.spec import Option, Result, command
from gitbeads.cli.style import Style
from gitbeads.model import limits, times, tries
from gitbeads.model.text import count, one_line
from gitbeads.model.types import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitbeads import EpicProgress, IssueData, Neglected, Stats

_EPICS = 10
_NAMED = 3
_COLUMNS = 60


@command(
    Option("days", "-d", "--days", kind=int, help="The period for throughput and times; 30."),
    Option("all", kind=bool, help="Count closed issues in every chart, and list every epic."),
    *FILTERS,
)
def stats(app: App, days: int | None, all: bool, **filters: Value) -> Result:
    """Chart the work: counts, pace, epics and forecasts.

    Lead time runs from creating an issue to closing it, and cycle time from starting it. An
    epic's forecast comes from its own pace in the period.

    Examples:
      git beads stats
      git beads stats --days 90 --label backend
      git beads stats --json --fields summary,epics
    """
    found = app.tracker.stats(days=limits.QUIET_DAYS if days is None else days, all=all, **filters)

    def text(style: Style) -> Iterator[str]:
        if not found["summary"]["total_issues"]:
            yield none_found(app, "No issue matches.")
            return
        yield from _counts(style, found, "All" if all or filters["status"] else "Unfinished")
        yield from _flow(style, found)
        yield from _epics(style, found["epics"], None if all else _EPICS)
        yield from _neglected(style, "Overdue", found["overdue"], "due_at", "due")
        title = f"Untouched for {limits.QUIET_DAYS} days"
        yield from _neglected(style, title, found["stale"], "updated_at", "since")

    return Result(found, text)


def _counts(style: Style, found: Stats, which: str) -> Iterator[str]:
    summary = found["summary"]
    states = (
        f"{summary.get(f'{name}_issues'):,} {name.replace('_', ' ')}"
        for name in ("ready", "in_progress", "blocked", "closed")
    )
    yield f"{style(count(summary['total_issues'], 'issue'), 'bold')}: {', '.join(states)}"
    yield from charts.bars(style, "By status", found["by_status"])
    priorities = {f"P{priority}": n for priority, n in found["by_priority"].items()}
    yield from charts.bars(style, f"{which}, by priority", priorities)
    yield from charts.bars(style, f"{which}, by type", found["by_type"])
    people = {name or "(nobody)": n for name, n in found["by_assignee"].items()}
    yield from charts.bars(style, f"{which}, by assignee", people)


def _flow(style: Style, found: Stats) -> Iterator[str]:
    flow = found["throughput"]
    daily = flow["daily"]
    step = -(-len(daily) // _COLUMNS)
    columns = [daily[at : at + step] for at in range(0, len(daily), step)]
    series = {
        "created": [sum(day["created"] for day in days) for days in columns],
        "closed": [sum(day["closed"] for day in days) for days in columns],
    }
    most = max(map(max, series.values()))
    yield from ("", style(f"Last {count(found['days'], 'day')}", "bold"))
    for name, look in (("created", "yellow"), ("closed", "green")):
        chart = style(charts.sparkline(series[name], most), look)
        yield f"  {name:<14} {flow.get(name):>7,} {chart}"
    if flow["dropped"]:
        yield f"  {'dropped':<14} {flow['dropped']:>7,} as duplicates, or as not planned"
    yield f"  {'throughput':<14} {flow['closed_per_week']:,g} closed a week"
    for name, spread in (("lead", found["lead_time"]), ("cycle", found["cycle_time"])):
        if spread["count"]:
            hours = (spread["median_hours"] or 0, spread["p85_hours"] or 0)
            median, most_of = (times.in_words(length * times.HOUR) for length in hours)
            among = count(spread["count"], "issue")
            yield f"  {name + ' time':<14} median {median}, 85% within {most_of} ({among})"
    if found["cost"]["tries"]:
        yield f"  {'runs':<14} {tries.in_words(found['cost'])}"


def _epics(style: Style, epics: list[EpicProgress], most: int | None) -> Iterator[str]:
    if epics:
        yield from ("", style("Epics", "bold"))
    for epic in epics[:most]:
        yield (
            f"  {charts.progress(style, epic['closed'], epic['total'])} "
            f"{epic['closed']:>3}/{epic['total']:<3} {_name(style, epic)}{_outlook(style, epic)}"
        )
    if most and len(epics) > most:
        yield style(f"  ... and {len(epics) - most:,} more; --all shows all", "dim")


def _outlook(style: Style, epic: EpicProgress) -> str:
    if 0 < epic["total"] == epic["closed"]:
        return " " + style("(can be closed)", "green")
    if not (forecast := epic["forecast"]):
        return ""
    first, last = (render.when(forecast[end])[:10] for end in ("earliest", "latest"))
    said = f"forecast {first}" + ("" if first == last else f" to {last}")
    late = epic["due_at"] is not None and epic["due_at"] < forecast["likely"]
    if late:
        said += f", likely after it is due on {render.when(epic['due_at'])[:10]}"
    return " " + style(f"({said})", "red" if late else "dim")


def _neglected(style: Style, title: str, found: Neglected, key: str, word: str) -> Iterator[str]:
    if found["count"]:
        yield from ("", f"{style(title, 'bold')}: {found['count']:,}")
    for issue in found["issues"][:_NAMED]:
        day = render.when(issue.get(key))[:10]
        yield f"  {_name(style, issue)} {style(f'({word} {day})', 'dim')}"


def _name(style: Style, issue: EpicProgress | IssueData) -> str:
    return f"{style(issue['id'], 'cyan')} {style(one_line(issue['title'], 50))}"


COMMAND = stats
