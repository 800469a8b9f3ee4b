"""No importer drops or misfiles a row without a word."""

import io
import json

import openpyxl
import pytest
from support import jsonl, record

from gitbeads.errors import BeadsError
from gitbeads.formats import dates, sources


def take(repo, data, **options):
    text = data if isinstance(data, str | bytes) else json.dumps(data)
    return repo.api.import_issues(text if isinstance(text, bytes) else text.encode(), **options)


def titles(repo):
    return sorted(issue.title for issue in repo.api.issues(all=True))


@pytest.mark.parametrize(
    "data",
    [
        "ID,Title\n7,a\n7,b\n7,c\n",
        "ID,Title,Created\n7,a,2025-01-01\n7,b,2025-01-01\n,c,\n",
        '{"id":"x-1","title":"a"}\n{"id":"x-1","title":"b"}\n{"title":"c"}\n',
        {"lists": [], "cards": [{"name": "a"}, {"name": "b"}, {"name": "c"}]},
        {"tasks": [{"id": 1, "title": "a", "subtasks": ["b"]}, {"id": 1, "title": "c"}]},
        {"tasks": [{"id": None, "title": "a"}, {"id": None, "title": "b"}, {"title": "c"}]},
        [{"number": 1, "title": "a"}, {"number": 1, "title": "b"}, {"number": 2, "title": "c"}],
        {"data": [{"gid": "", "name": "a"}, {"gid": "", "name": "b"}, {"gid": "3", "name": "c"}]},
    ],
    ids=range(8),
)
def test_rows_without_ids_and_ids_used_twice_stay_apart(repo, data):
    assert (take(repo, data).rows, titles(repo)) == (3, ["a", "b", "c"])
    assert take(repo, data).unchanged == 3


def test_twins_are_found_again_in_another_order_and_by_their_text(repo):
    take(repo, "ID,Title,Body\n7,a,one\n7,b,two\n7,a,three\n")
    assert take(repo, "ID,Title,Body\n7,b,two\n7,a,one\n7,a,three\n").unchanged == 3


def test_a_tick_closes_only_its_own_row(repo):
    take(repo, "ID,Title,Body,Status\n,Fix,one,open\n1,Pay the rent,,open\n")
    take(repo, "ID,Title,Body,Status\n,Fix,zero,done\n,Fix,one,open\n1,Walk the dog,,done\n")
    found = {(one.title, one.description): one.status for one in repo.api.issues(all=True)}
    assert sorted(key for key in found if found[key] == "open") == [
        ("Fix", "one"),
        ("Pay the rent", ""),
    ]
    assert len(repo.api.issues(all=True)) == 4


def test_the_rows_add_up(repo):
    memory = {"_type": "memory", "key": "k", "value": "v"}
    pull = {"number": 1, "title": "P", "url": "https://example.com/o/r/pull/1"}
    lines = jsonl(record("x-1"), record("x-1", 2, title="New"), memory, memory, pull) + "{oops\n"
    done = repo.beads("import", stdin=lines, code=1)
    assert "1 created, 0 updated, 0 unchanged; 1 memory; 2 repeats; 2 lines skipped" in done.stdout
    report = take(repo, {"lists": [], "cards": [{"name": "a"}, 7]})
    assert (report.rows, report.created, report.skipped, report.ok) == (2, 1, 1, False)


def test_a_reader_that_loses_a_row_is_stopped(repo, monkeypatch):
    read = sources.read
    monkeypatch.setattr(sources, "read", lambda *given, **how: read(*given, **how)[1:])
    with pytest.raises(BeadsError, match="1 are not accounted for"):
        take(repo, "Title\na\nb\n")
    assert titles(repo) == []


def test_only_bds_own_lines_mean_zero_by_no_priority(repo):
    bds = {key: value for key, value in record("x-1").items() if key != "priority"}
    take(repo, jsonl(bds, record("x-2", priority=1), {"id": "x-3", "title": "By hand"}))
    take(repo, jsonl(bds | {"id": "x-4"}))
    assert [issue.priority for issue in repo.api.issues(sort="id")] == [0, 1, 2, 2]


JIRA = {
    "Resumen,Clave de incidencia,Tipo de Incidencia,Estado,Resuelta": (
        "Error,Finalizada,04/dic/25 3:07 PM"
    ),
    "Résumé,Clé de ticket,Type de ticket,État,Résolu": "Bogue,Terminé(e),04/déc./25 3:07 PM",
    "Zusammenfassung,Vorgangsschlüssel,Vorgangstyp,Status,Erledigt": (
        "Fehler,Fertig,04/Dez/25 15:07"
    ),
    "Resumo,Chave da item,Tipo de item,Status,Resolvido": "Erro,Concluído,04/dez/25 3:07 PM",
    "Тема,Ключ проблемы,Тип задачи,Статус,Дата решения": "Ошибка,Готово,04/дек./25 15:07",
    "요약,이슈 키,이슈 유형,상태,해결됨": "버그,완료,04/12월/25 3:07 오후",
    "要約,課題キー,課題タイプ,ステータス,解決日": "バグ,完了,2025年12月4日 3:07 午後",
}


def test_jira_is_read_in_its_common_languages(repo):
    for number, (header, cells) in enumerate(JIRA.items()):
        report = take(repo, f"{header}\nA,K-{number},{cells}\n")
        assert (report.problems, report.unknown) == ([], []), header
        issue = repo.api.get(f"K-{number}")
        assert (issue.issue_type, issue.status) == ("bug", "closed"), header
        assert issue.closed_at == "2025-12-04T15:07:00Z", header


@pytest.mark.parametrize(
    ("text", "iso"),
    [
        ("4 de marzo de 2025", "2025-03-04"),
        ("4. März 2025", "2025-03-04"),
        ("Sept 4, 2025", "2025-09-04"),
        ("12/lut/21", "2021-02-12"),
        ("4/jui/25", "4/jui/25"),
    ],
)
def test_a_months_name_counts_if_it_has_one_meaning(text, iso):
    assert dates.to_iso(text) == iso


@pytest.mark.parametrize("zone", ["PST8", "NZST-12"])
def test_a_due_day_stays_its_day(repo, zone):
    days = [
        "Fri Mar 05 2027 00:00:00 GMT+0000 (GMT)",
        "2027-03-05T00:00:00.000Z",
        "05/Mar/27 12:00 AM",
    ]
    sheet = "Title,Due Date\n" + "".join(f"T,{day}\n" for day in days)
    for text in (sheet, '{"id":"x-1","title":"T","due_at":"5 March 2027"}'):
        repo.beads("import", stdin=text, env={"TZ": zone})
    assert repo.beads("list", env={"TZ": "UTC"}).stdout.count("2027-03-05") == 4


@pytest.mark.parametrize(
    ("title", "encoding"),
    [
        ("ログイン画面を直す", "cp932"),
        ("Починить вход в систему", "cp1251"),
        ("Añadir botón", "cp1252"),
    ],
)
def test_a_file_in_a_local_encoding_is_read_and_that_is_said(repo, title, encoding):
    [notice] = take(repo, f"Title,Status\r\n{title},Open\r\n".encode(encoding)).problems
    assert (titles(repo), "not UTF-8" in notice.message) == ([title], True)


def workbook(**cells):
    book = openpyxl.Workbook()
    for row in (["Title", "Estimate"], ["One"], ["Two"]):
        book.active.append(row)
    for place, value in cells.items():
        book.active[place] = value
        book.active[place].number_format = "[h]:mm"
    book.save(file := io.BytesIO())
    return file.getvalue()


def test_a_stray_or_odd_cell_costs_a_message(repo):
    for place in ("AZ1048576", "H1000000"):
        with pytest.raises(BeadsError, match="far from the rest"):
            take(repo, workbook(**{place: "x"}))
    [problem] = take(repo, workbook(B2=1e15)).problems
    assert (problem.line, problem.severity, titles(repo)) == (2, "error", ["Two"])


def test_where_backlog_used_an_id_twice_each_subtask_has_its_own_parent(repo):
    (folder := repo.path / "backlog/tasks").mkdir(parents=True)
    for id, title, month in [
        ("4", "Garden", 3),
        ("4.1", "Weed", 3),
        ("4", "Cook", 6),
        ("4.1", "Chop", 6),
    ]:
        parent = "parent_task_id: task-4\n" if "." in id else ""
        top = f"id: task-{id}\ntitle: {title}\ncreated_date: 2025-0{month}-01\n{parent}"
        (folder / f"{title}.md").write_text(f"---\n{top}---\n")
    repo.api.import_issues(folder.parent)
    issues = {issue.id: issue for issue in repo.api.issues()}
    pairs = {(one.title, issues[one.parent].title) for one in issues.values() if one.parent}
    assert pairs == {("Weed", "Garden"), ("Chop", "Cook")}
