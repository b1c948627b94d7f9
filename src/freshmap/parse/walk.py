"""Walking a whole tree in document order, however deep it is."""

from collections.abc import Iterator

from turbohtml import DocumentFragment, Element, Node


def walk(root: Node) -> Iterator[Node | None]:
    """Yield each node under `root`, and None as each element ends.

    A template's content counts as its children, as it does in `iter_elements`.
    """
    pending: list[Node | None] = list(reversed(root.children))
    while pending:
        node = pending.pop()
        if isinstance(node, DocumentFragment):
            pending += reversed(node.children)
            continue
        yield node
        if isinstance(node, Element):
            pending.append(None)
            pending += reversed(node.children)
