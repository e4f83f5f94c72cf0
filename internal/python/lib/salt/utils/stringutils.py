"""Text and bytes."""

from __future__ import annotations


def to_bytes(s: str | bytes | bytearray, encoding: str | None = None, errors: str = "strict") -> bytes:
    if not isinstance(s, (str, bytes, bytearray)):
        raise TypeError(f"expected str, bytes, or bytearray not {type(s)}")
    return s.encode(encoding or "utf-8", errors) if isinstance(s, str) else bytes(s)


def to_str(s: str | bytes | bytearray, encoding: str | None = None, errors: str = "strict") -> str:
    return s if isinstance(s, str) else to_bytes(s).decode(encoding or "utf-8", errors)


to_unicode = to_str


def to_num(text: str) -> int | float | str:
    for kind in (int, float):
        try:
            number: int | float = kind(text)
            return number
        except ValueError:
            pass
    return text


def is_quoted(value: object) -> str:
    return value[0] if isinstance(value, str) and len(value) > 1 and value[0] == value[-1] and value[0] in "'\"" else ""


def dequote(value: str) -> str:
    return value[1:-1] if is_quoted(value) else value
