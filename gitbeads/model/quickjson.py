"""JSON without importing `json`, which brings `re` and `enum` and costs a quarter of a read.

This calls the C code that `json` itself runs, and leaves every other case to `json`.
"""

from __future__ import annotations

from gitbeads.model.types import Value


class Malformed(ValueError):
    """The text is not JSON."""


class _Defaults:
    strict = True
    object_hook = object_pairs_hook = array_hook = None
    parse_float = parse_constant = float
    parse_int = int


try:
    import _json

    _scan: Value = _json.make_scanner(_Defaults)  # type: ignore[arg-type]
    _ENCODERS: dict[bool, Value] = {
        ascii_only: _json.make_encoder(None, bytes.hex, quote, None, ":", ",", False, False, True)
        for ascii_only, quote in (
            (False, _json.encode_basestring),
            (True, _json.encode_basestring_ascii),
        )
    }
except (ImportError, AttributeError, TypeError):  # another Python, whose insides differ
    _scan, _ENCODERS = None, {}


def loads(text: str) -> Value:
    if text == "":  # as a missing file reads, which is too usual to import `json` for
        raise Malformed("the text is empty")
    try:
        value, end = _scan(text, 0)
        if end == len(text):
            return value
    except Exception:  # `json` says what is wrong, in its own words
        pass

    import json

    try:
        return json.loads(text)
    except (ValueError, TypeError, RecursionError) as error:
        raise Malformed(str(error)) from None


def dumps(value: Value, *, ascii_only: bool = True) -> str:
    """Compact. Byte strings become hex."""
    if _ENCODERS:
        return "".join(_ENCODERS[ascii_only](value, 0))

    import json

    return json.dumps(value, ensure_ascii=ascii_only, separators=(",", ":"), default=bytes.hex)
