"""Names for the shapes that every layer passes around.

Importing `typing` costs a fifth of a read. Modules on the read path therefore set their own
`TYPE_CHECKING = False`, which type checkers treat as true.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NewType, TypeAlias

    from gitbeads.model.shapes import *  # noqa: F403

    Uid = NewType("Uid", str)
    Oid = NewType("Oid", str)
    Value: TypeAlias = Any
else:
    Uid = Oid = str
    Value = object

    def __getattr__(name):
        """`types.Comment` in an annotation: see `shapes`."""
        if name.startswith("__"):
            raise AttributeError(name)
        from gitbeads.model import shapes

        return getattr(shapes, name)


#: (microseconds since 1970, actor, value). A value of None is a removal.
Register = tuple[int, str, Value]
Record = dict[str, Register]
#: A JSON object.
Document = dict[str, Value]
