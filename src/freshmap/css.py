"""Checking a CSS selector, so that a bad one is refused before any page is read."""

import turbohtml


def selector_fault(selector: str) -> str | None:
    try:
        turbohtml.parse("").select(selector)
        turbohtml.parse("").select(f"{selector}, a")  # Selectors are joined before they are used.
    except (ValueError, RecursionError) as error:
        return str(error)
    return None
