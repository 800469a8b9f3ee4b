"""The short guides that `quickstart` and `prime` print, under the headings that bd has."""

from __future__ import annotations

ESSENTIALS = """\
  bd ready                                  What can be started now
  bd show ID                                One issue, with its edges and comments
  bd update ID --claim                      Take it
  bd create "Title" -d "Why" -t bug -p 1    A new issue; priority is 0 (urgent) to 4
  bd dep add ID BLOCKER                     ID waits for BLOCKER
  bd comment ID "What happened"
  bd close ID --reason "How it ended"
  bd remember "A fact that lasts"
  bd sync                                   Exchange changes with the remote"""

QUICKSTART = f"""\
bd - Dependency-Aware Issue Tracker. This one keeps its issues in git, through gitbeads.

  bd init                                   Start a tracker here, or adopt the remote's
{ESSENTIALS}
  bd prime                                  Where the work stands

Add --json to any of them. `bd --help` lists the rest, and `git beads -h` what bd never had."""

COMMANDS = f"""\
## Essential Commands
{ESSENTIALS}
## Quality Tools
  bd lint; bd doctor --check conventions; bd preflight
## Lifecycle & Hygiene
  bd defer ID --until DATE; bd supersede ID --with NEW; bd stale; bd orphans
  bd human ID (ask for a person's decision)
## Structured Workflows
  bd formula list; bd mol pour NAME --var k=v; bd mol current"""
