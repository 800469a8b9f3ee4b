"""What a fleet of clones should hold, in plain dictionaries. It imports nothing of the product.

A store maps an issue's id to its fields, and a field to `(time, actor, value)`. Nothing here is
changed in place, so replicas share what they agree on.
"""

#: In place of an overlay whose changes were discarded.
DROPPED = None
#: How far clocks may disagree, in microseconds.
SKEW = 300 * 10**6


def after(stamp, clock):
    """The time of an edit to a field whose stamp is further ahead than that."""
    ahead = (clock // 10**5 - stamp) % 2**28
    return stamp + (ahead if 0 < ahead <= 2**28 - 3000 else 1)


def join(ours, theirs):
    """For each field of each issue, the later stamp."""
    joined = dict(ours)
    for id, other in theirs.items():
        mine = joined.setdefault(id, other)
        if mine is not other and mine != other:
            joined[id] = mine | {k: v for k, v in other.items() if k not in mine or v > mine[k]}
    return joined


class Replica:
    """A clone or a remote."""

    def __init__(self):
        self.main = {}
        self.overlays = {}

    def copy(self):
        copy = Replica()
        copy.take(self)
        return copy

    def take(self, other):
        self.main = join(self.main, other.main)
        for branch, theirs in other.overlays.items():
            ours = self.overlays.get(branch, {})
            self.overlays[branch] = DROPPED if DROPPED in (ours, theirs) else join(ours, theirs)

    def isolated(self):
        return sorted(name for name, store in self.overlays.items() if store is not DROPPED)

    def land(self, branch):
        self.main = join(self.main, self.overlays[branch])

    def view(self, branch):
        return View(join(self.main, self.overlays.get(branch) or {}))

    def keep(self, branch, view):
        """Commit what was written to a view."""
        if branch in self.isolated():
            self.overlays[branch] = join(self.overlays[branch], view.written)
        else:
            self.main = join(self.main, view.written)


class View:
    """The issues as one branch of one replica sees them."""

    def __init__(self, store):
        self.store = store
        self.written = {}

    def value(self, id, field):
        return self.store.get(id, {}).get(field, (0, "", None))[2]

    def members(self, id, group):
        found = (key.partition("/") for key, entry in self.store[id].items() if entry[2])
        return sorted(member for name, _, member in found if name == group)

    def write(self, id, clock, actor, fields):
        """An edit is later than all that its author saw of the issue. An equal value is no edit."""
        seen = self.store.get(id, {})
        time = max([clock, *(e[0] + 1 for e in seen.values() if e[0] <= clock + SKEW)])
        new = {
            k: (after(seen[k][0], clock) if k in seen and seen[k][0] > time else time, actor, v)
            for k, v in fields.items()
            if v != self.value(id, k)
        }
        if new:
            self.store[id] = seen | new
            self.written[id] = self.written.get(id, {}) | new

    def status(self, id):
        if self.value(id, "deleted"):
            return "tombstone"
        return "closed" if self.value(id, "closed") else self.value(id, "status")

    def issue(self, id):
        return {
            "title": self.value(id, "title"),
            "priority": self.value(id, "priority"),
            "status": self.status(id),
            "labels": self.members(id, "label"),
            "comments": self.members(id, "comment"),
            "blockers": self.members(id, "blocker"),
        }

    def ready(self):
        return {
            id
            for id in self.store
            if self.status(id) == "open"
            and all(self.status(b) in ("closed", "tombstone") for b in self.members(id, "blocker"))
        }
