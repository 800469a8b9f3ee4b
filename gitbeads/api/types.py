"""The names that the API's annotations use, as `types.NAME`.

Importing them all would take several times as long as a read. They are loaded only if an
annotation is evaluated, as by `typing.get_type_hints`.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from contextlib import AbstractContextManager as AbstractContextManager
    from typing import TypeVar
    from typing import Unpack as Unpack

    from gitbeads.api.results import *  # noqa: F403

    T = TypeVar("T")
else:

    def __getattr__(name):
        if name.startswith("__"):
            raise AttributeError(name)
        import contextlib
        import typing

        from gitbeads.api import results

        globals().update(
            {name: getattr(results, name) for name in results.__all__},
            AbstractContextManager=contextlib.AbstractContextManager,
            Unpack=typing.Unpack,
            T=typing.TypeVar("T"),
        )
        if name not in globals():
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return globals()[name]
