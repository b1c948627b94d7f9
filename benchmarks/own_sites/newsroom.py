"""The content of a local newspaper's site."""

from datetime import datetime
from random import Random

from model import Block, Document, Entry, Heading, Listing, Paragraph, Post, newest_first
from prose import Vocabulary, choices, slug

NAME = "The Wrenmouth Courier"
SECTIONS = choices("Council, Transport, Business, Environment, Culture")
STANDING_PAGES = choices("About us, Editorial standards, Privacy, Contact")
EXTRA_EDITS = ["word"]
NOTICES = [
    "Correction: an earlier version of this story named the wrong committee.",
    "Editor's note: the figures in this report are disputed and under review.",
    "Update: the public meeting has been postponed until further notice.",
]
VOCABULARY = Vocabulary(
    words=dict(
        author=choices("Ines Harrowby, Tom Quillane, Petra Oduya, Sam Veldt, Noor Ashgrove"),
        group=choices(
            "councillors, traders, residents, campaigners, engineers, teachers, inspectors, "
            "volunteers, planners, boat owners"
        ),
        verb=choices("back, question, oppose, review, welcome, delay, fund, examine, reject"),
        quality=choices("costly, temporary, disused, popular, larger, historic, damaged, modest"),
        thing=choices(
            "footbridge, library, ferry terminal, market hall, sea wall, bus depot, lido, clinic, "
            "cycle lane, theatre, orchard, car park, boatyard, playground"
        ),
        place=choices(
            "Saltings Road, Heron Quay, Upper Tarn, Mallow Green, Kiln Street, Eastwick Fen, "
            "Ropery Lane, Cobble End, Gannet Point"
        ),
        time=choices("on Monday, last spring, in January, before the vote, after the storm"),
    ),
    titles=[
        "{group} {verb} {quality} {thing} at {place}",
        "{place} {thing}: why {group} {verb} the plan",
        "new talks over {quality} {place} {thing}",
    ],
    sentences=[
        "{group} met {time} to discuss the {quality} {thing} at {place}.",
        "a report published {time} urged {group} to {verb} work on the {thing}.",
        "“Nobody in {place} asked for a {quality} {thing},” one of the {group} said.",
        "the {thing} has divided {group} since it was first proposed for {place}.",
        "officials expect {group} to {verb} the {quality} scheme within months.",
        "papers seen {time} describe the {place} {thing} as {quality} but necessary.",
        "few {group} remember {place} without its {quality} {thing}.",
        "it is not yet clear whether {group} will {verb} a second {thing}.",
        "a petition about the {quality} {thing} was handed in {time}.",
    ],
    figures=["the number of objections to the {thing} stands at", "jobs at {place} now total"],
    link_leads=["{group} have published their", "the full case is set out in the"],
    columns=("Project", "Cost (£000)", "Weeks"),
)


def document(rng: Random, title: str, section: str | None, written: datetime) -> Document:
    """Write an article, or a standing page."""
    blocks: list[Block] = [VOCABULARY.paragraph(rng) for _ in range(rng.randint(3, 7))]
    if section:
        for make in (VOCABULARY.figure, VOCABULARY.link, VOCABULARY.image, VOCABULARY.table):
            if rng.random() < 0.6:
                blocks.insert(rng.randint(1, len(blocks)), make(rng))
    if len(blocks) > 6:
        blocks.insert(4, Heading(VOCABULARY.fill(rng, ["what it means for {group}"])))
    folder = f"{written:%Y/%m}/" if section else ""
    post = Post(rng.choice(VOCABULARY.words["author"]), written, blocks)
    return Document(f"{folder}{slug(title)}/index.html", title, section, [post])


def section_path(section: str) -> str:
    return f"category/{slug(section)}/index.html"


def listings(documents: list[Document]) -> list[Listing]:
    """Return the front page, its older pages and the category archives."""
    entries = [_entry(doc) for doc in newest_first(documents)]
    pages = [Listing("index.html", "Latest news", entries[:12])]
    for number, start in enumerate(range(12, len(entries), 12), 2):
        path, title = f"page/{number}/index.html", f"Latest news, page {number}"
        pages.append(Listing(path, title, entries[start : start + 12]))
    for section in SECTIONS:
        stories = [_entry(doc) for doc in newest_first(documents, section)]
        pages.append(Listing(section_path(section), section, stories))
    return pages


def _entry(article: Document) -> Entry:
    post = article.posts[0]
    opening = next(block for block in post.blocks if isinstance(block, Paragraph))
    return Entry(article.path, article.title, post.author, post.written, opening.sentences[0])
