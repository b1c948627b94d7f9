"""Div soup: no semantic tags or headings, and class names hashed anew by every deploy."""

from forum import NAME, SECTIONS, VOCABULARY, section_path
from model import (
    Block,
    Document,
    Figure,
    Heading,
    Image,
    Link,
    Listing,
    Notice,
    Page,
    Paragraph,
    Post,
    Table,
)
from visit import Visit

TIPS = [
    "Photograph every stage before you take the next piece off.",
    "An egg box keeps small screws in the order they came out.",
    "Search before you post, as somebody has probably broken one already.",
    "A magnet in a bag picks up filings and lets them go again.",
    "Label both ends of a wire before cutting it.",
    "A pale cloth on the bench stops springs from vanishing.",
]


def render(page: Page, visit: Visit) -> str:
    """Return a page's HTML."""
    return Theme(visit).page(page)


class Theme:
    """Renders one request. Standing pages are static, so only a deploy changes them."""

    def __init__(self, visit: Visit) -> None:
        self.visit = visit
        self.session = visit.token(32)

    def div(self, role: str, *children: str) -> str:
        return f'<div class="css-{self.visit.asset_hash(role)[:6]}">{"".join(children)}</div>\n'

    def action(self, name: str) -> str:
        url = f"https://account.example.com/{name.lower()}?sid={self.session}"
        return f'<a href="{url}" rel="nofollow">{name}</a> '

    def page(self, page: Page) -> str:
        visit, div = self.visit, self.div
        boards = div("boards", *(div("tab", visit.link(section_path(s), s)) for s in SECTIONS))
        standing = [visit.link(doc.path, doc.title) for doc in visit.documents if not doc.section]
        brand = div("brand", visit.link("index.html", NAME))
        foot = div("foot", " · ".join(standing), div("stamp", f"Tackboard 3.{visit.build}.1"))
        account = tip = status = ""
        if isinstance(page, Listing):
            inner = self.board(page)
        elif page.section:
            inner = self.thread(page)
        else:
            inner = div("text", *map(self.block, page.posts[0].blocks))
        if isinstance(page, Listing) or page.section:
            account = div("account", self.action("Login"), self.action("Register"))
            today = visit.stable("tips").sample(TIPS, len(TIPS))[visit.version]
            tip = div("panel", div("label", "Tip of the day"), div("line", today))
            status = self.status()
        main = div("main", div("title", page.title), inner)
        if visit.redesigned:
            rail = div("rail", brand, div("label", "Browse boards"), boards, status)
            body = div("shell", rail, div("stage", account, div("card", main), tip, foot))
        else:
            body = div("top", brand, account) + boards + div("wrap", tip, main, status) + foot
        return f"""<!DOCTYPE html>
<html><head><meta charset="utf-8"><title>{page.title} :: {NAME}</title>
<link rel="stylesheet" href="{visit.href(f"s/{visit.asset_hash('css')}.css")}"></head>
<body><div id="root">{body}</div>
<script src="{visit.href(f"s/{visit.asset_hash('js')}.js")}"></script></body></html>
"""

    def status(self) -> str:
        rng = self.visit.rng
        members = rng.sample(VOCABULARY.words["author"], rng.randint(2, 6))
        guests = rng.randint(4, 90)
        lines = [
            f"<b>{len(members) + guests}</b> users online: {len(members)} members, {guests} guests",
            f"Browsing now: {', '.join(members)}",
            f"It is currently {self.visit.now:%a %b %d, %Y %H:%M}. All times are UTC.",
            f"Page built in {rng.uniform(0.02, 0.4):.3f} seconds, {rng.randint(9, 30)} queries",
        ]
        return self.div("panel", *(self.div("line", line) for line in lines))

    def board(self, listing: Listing) -> str:
        visit, div = self.visit, self.div
        rows = []
        for entry in listing.entries:
            link = div("topic", visit.link(entry.path, entry.title))
            started = div("small", f"by {entry.author}, {visit.ago(entry.written)}")
            replies = div("cell", f"{entry.replies} replies")
            views = div("cell", f"{visit.counter(entry.path, 90):,} views")
            if visit.redesigned:
                rows.append(div("tile", link, div("facts", started, views, replies)))
            else:
                rows.append(div("row", div("cell", link, started), replies, views))
        return div("tools", self.action("Post")) + div("rows", *rows)

    def thread(self, thread: Document) -> str:
        views = self.div("small", f"Viewed {self.visit.counter(thread.path, 90):,} times")
        posts = self.div("posts", *map(self.post, thread.posts))
        return views + posts + self.div("tools", self.action("Reply"), self.action("Subscribe"))

    def post(self, post: Post) -> str:
        visit, div = self.visit, self.div
        name = div("name", post.author)
        tally = div("small", f"Posts: {visit.counter(post.author, 12) + 200}")
        when = div("small", visit.ago(post.written))
        text = div("text", *map(self.block, post.blocks))
        tools = div("tools", self.action("Quote"), self.action("Report"))
        if visit.redesigned:
            return div("bubble", div("facts", name, when, tally), text, tools)
        return div("post", div("profile", name, tally), div("cell", when, tools, text))

    def block(self, block: Block) -> str:
        div = self.div
        match block:
            case Paragraph(sentences):
                return div("para", " ".join(sentences))
            case Heading(text) | Notice(text):
                return div("para", f"<b>{text}</b>")
            case Figure(lead, value):
                return div("para", f"{lead} {value}.")
            case Link(lead, text, url):
                return div("para", f'{lead} <a href="{url}" rel="nofollow ugc">{text}</a>.')
            case Image(name, caption):
                return div("para", f'<img src="{self.visit.href(f"u/{name}")}" alt="{caption}">')
            case Table(header, rows):
                cells = [[div("cell", cell) for cell in row] for row in (header, *rows)]
                return div("grid", *(div("row", *row) for row in cells))
