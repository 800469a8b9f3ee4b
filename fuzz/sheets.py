"""CSV, from spreadsheets, from Jira and from our own export."""

import csv
import io
import re

from fuzz.properties import as_records, exported, indexed, read, read_cleanly
from gitbeads.formats.exporting import records

SEEDS = [
    b'id,title,status,priority,labels,depends_on\nx-1,Login,Done,P1 - High,"a, b",x-2\nx-2,B,,,,\n',
    b"\xef\xbb\xbfsep=;\r\nTitle;Due;Done;Estimate\r\nA;13.03.2025;x;1,5\r\nTotal;;;1,5\r\n",
    b"Summary,Issue key,Issue id,Parent,Comment,Comment,Original Estimate,Status Category,Status\n"
    b'A,X-1,1.0E+3,,"01/Mar/25 9:00 AM;a;text",u,3600,Done,Shipped\nB,X-2,2,1000,,,,,\n',
    b"task\tblocks\ttags\tpinned\thours\n'=1+1\tB\ta;b\tyes\t2\nB\tnone\t\xe9\t\t\n",
    b"| title | type | created |\n|---|---|---|\n| A | Sub-task | 45000.5 |\n",
    b'Report\n\ntitle,description,uid,#\n"Save" fails,"a\n""b""" ,%s,"1,000"\n"open' % (b"ab" * 16),
    "name,resolved,resolution\nA,3/14/25 17:00,Unresolved\n".encode("utf-16"),
]


def check(data):
    read(data, date_order="mdy")  # by whichever format it looks like
    with indexed(*as_records(read(data, format="csv"))) as db:
        export = exported(db, "csv")
        names = [issue["id"] for issue in records(db) if issue["status"] != "tombstone"]
    _, *rows = csv.reader(io.StringIO(export.decode("utf-8-sig"), newline=""))
    assert not any(cell.lstrip().startswith(("=", "+", "-", "@")) for row in rows for cell in row)
    # The export spells control characters out, which can take a text past its limit.
    if not re.search(rb"\\[xu][0-9a-f]{2}", export):
        assert [issue.name for issue in read_cleanly(export, name="issues.csv")] == names
