"""Import and export, and living beside bd."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping

from gitbeads.api import types
from gitbeads.api.base import Base, for_people, operation
from gitbeads.model.types import Document


class Converting(Base):
    @for_people("import issues")
    @operation
    def import_issues(
        self,
        source: str | os.PathLike[str] | bytes,
        *,
        dry_run: bool = False,
        overwrite: bool = False,
        unsure: str | None = None,
        format: str | None = None,
        date_order: str | None = None,
        encoding: str | None = None,
        mapping: Mapping[str, str] | None = None,
        sheet: str | None = None,
    ) -> types.ImportReport:
        """Merge an export, given as a path or as its bytes, into the store in one commit.

        `mapping` gives a table's columns their fields, and its words their statuses. `sheet`
        names one of a workbook. The path of a folder is that of a Backlog.md project. `unsure`
        answers an `UnsureMatch` about an edited plan, with `same` or `new`.
        """
        from gitbeads.formats.importing import import_source

        return import_source(
            self._space,
            source,
            dry_run=dry_run,
            overwrite=overwrite,
            unsure=unsure,
            format=format,
            date_order=date_order,
            encoding=encoding,
            mapping=mapping,
            sheet=sheet,
        )

    @operation
    def export(
        self,
        path: str | os.PathLike[str],
        format: str | None = None,
        *,
        force: bool = False,
        where: str | None = None,
    ) -> types.ExportReport:
        """Write `jsonl`, `markdown`, `csv` or `bd`; by default, what the file's name suggests."""
        from gitbeads.formats.exporting import write

        if format == "bd":
            return self.export_for_bd(path, self._fitting(where), force=force)
        return self._space.read(
            lambda db: write(db, os.fspath(path), format, force=force, where=where)
        )

    @operation
    def export_text(self, format: str = "jsonl", *, where: str | None = None) -> str:
        """What `export` would write."""
        from gitbeads.formats.exporting import render

        if format == "bd":
            return "".join(self.bd_lines(self._fitting(where)))
        return self._space.read(lambda db: "".join(render(db, format, where)))

    @operation
    def export_records(self, *, where: str | None = None) -> list[Document]:
        """The objects that a JSONL export has on its lines."""
        from gitbeads.formats.exporting import records

        return self._space.read(lambda db: list(records(db, where)))

    def _fitting(self, where: str | None) -> Callable[[Document], bool] | None:
        if where is None:
            return None
        names = {record["id"] for record in self.export_records(where=where)}
        return lambda record: record.get("id") in names

    @operation
    def bd_lines(self, wanted: Callable[[Document], bool] | None = None) -> list[str]:
        """The lines of an export that `bd import` takes. Notices say what bd needs set up first."""
        from gitbeads.migration import bd_export

        lines = self._space.read(lambda db: list(bd_export.lines(db, wanted)))
        for advice in self._space.read(bd_export.advice):
            self._space.notify(advice)
        return lines

    @operation
    def export_for_bd(
        self,
        path: str | os.PathLike[str],
        wanted: Callable[[Document], bool] | None = None,
        *,
        force: bool = False,
    ) -> types.ExportReport:
        """Write `bd_lines` to a file."""
        from gitbeads.formats.exporting import write

        lines, name = self.bd_lines(wanted), os.fspath(path)
        report = self._space.read(lambda db: write(db, name, "jsonl", force=force, given=lines))
        report.issues = len(lines) if wanted else report.issues
        return report

    @for_people("import issues")
    @operation
    def import_from_bd(
        self, data: bytes, *, dry_run: bool = False
    ) -> tuple[types.ImportReport, list[str]]:
        """Import as `bd import` does, where a line needs only a title. Also gives their ids."""
        from gitbeads.migration.intake import import_loosely

        return import_loosely(self._space, data, dry_run=dry_run)

    @for_people("import issues")
    @operation
    def migrate(self, *, again: bool = True) -> types.Reconciliation | None:
        """Take in what bd has for this project, and compare both sides. None if it has nothing.

        Without `again`, what was taken in before, or is outside the repository, is not read.
        """
        from gitbeads.migration.migrate import migrate

        return migrate(self._space, asked=again)

    @operation
    def bd_sources(self) -> list[str]:
        """The places where bd has data for this project."""
        from gitbeads.migration import project, sources

        found = sources.find(self._space, project.folders(self._space.repo))
        return [source.label for source in found]

    @operation
    def sync_bd_file(self, *, thorough: bool = True) -> None:
        """Exchange changes with bd's JSONL file now, if the setting `bd.sync` is on.

        A file that only fell behind, as by a checkout, is left alone unless `thorough`.
        """
        from gitbeads.migration import bridge

        bridge.keep_in_step(self._space, thorough=thorough)
