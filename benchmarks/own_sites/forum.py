"""The content of a forum for people who mend old machines."""

from datetime import datetime, timedelta
from random import Random

from model import Block, Document, Entry, Listing, Post, newest_first
from prose import Vocabulary, choices, slug

NAME = "Benchwrights"
SECTIONS = choices("Lathes, Clocks, Radios, Sewing machines, Workshop talk")
STANDING_PAGES = choices("House rules, Help, Terms")
EXTRA_EDITS = ["reply_added", "reply_added"]
NOTICES = [
    "Moderator: unplug the machine before trying anything described here.",
    "Moderator: the part discussed in this thread has been recalled.",
    "Moderator: this method no longer works on the later models.",
]
VOCABULARY = Vocabulary(
    words=dict(
        author=choices(
            "swarfy, oldcog, marta_k, shimstock, Tenthou, valvejo, bobbin77, RustyPawl, dunmore"
        ),
        verb=choices("clean, oil, replace, measure, tighten, polish, shim, rebuild, soak"),
        quality=choices("worn, loose, bent, sticky, noisy, cracked, spare, rusty, brass"),
        thing=choices(
            "spindle, bearing, drive belt, mainspring, pulley, dial, ratchet, bushing, flywheel, "
            "switch, gasket, lever, cam, collar"
        ),
        tool=choices(
            "a feeler gauge, warm paraffin, a soft mallet, fine emery, a puller, the heat gun, "
            "a toothbrush, long tweezers"
        ),
        symptom=choices("rattles, binds, hums, slips, stalls, squeaks, runs hot, wobbles"),
        time=choices("last night, at the weekend, years ago, this morning, over the winter"),
    ),
    titles=[
        "how do I {verb} a {quality} {thing}?",
        "{quality} {thing} {symptom}, tried {tool}",
        "safe to {verb} the {thing} with {tool}?",
    ],
    sentences=[
        "I tried to {verb} the {quality} {thing} {time} and it still {symptom}.",
        "if it {symptom}, go at the {thing} with {tool} first.",
        "mine came with a {quality} {thing}, which I only noticed {time}.",
        "has anyone managed to {verb} a {quality} one using {tool}?",
        "I would not {verb} the {thing} unless it really {symptom}.",
        "a friend lent me {tool} {time} and the {thing} came straight off.",
        "nine times in ten a {quality} {thing} is why it {symptom}.",
        "thanks, I will {verb} the {thing} and report back.",
    ],
    figures=["the number stamped on my {thing} is", "with the {thing} fitted the rpm tops out at"],
    link_leads=["before you {verb} anything, read these", "I followed somebody's"],
    columns=("Part", "Size (mm)", "Weight (g)"),
)


def document(rng: Random, title: str, section: str | None, written: datetime) -> Document:
    """Write a thread, or a standing page."""
    authors = VOCABULARY.words["author"]
    opening: list[Block] = [VOCABULARY.paragraph(rng) for _ in range(rng.randint(1, 3))]
    posts = [Post(rng.choice(authors), written, opening)]
    if section is None:
        return Document(f"p/{slug(title)}.html", title, None, posts)
    for reply in range(1, rng.randint(1, 6)):
        moment = written + timedelta(minutes=20 * reply)
        posts.append(Post(rng.choice(authors), moment, [VOCABULARY.paragraph(rng, 1)]))
    for make in (VOCABULARY.figure, VOCABULARY.link, VOCABULARY.image, VOCABULARY.table):
        if rng.random() < 0.5:
            rng.choice(posts).blocks.append(make(rng))
    return Document(f"t/{int(written.timestamp()) // 3600}.html", title, section, posts)


def section_path(section: str) -> str:
    return f"b/{slug(section)}.html"


def listings(documents: list[Document]) -> list[Listing]:
    """Return the front page and the boards, ordered by when each thread began."""
    pages = [Listing("index.html", "New topics", _entries(newest_first(documents)[:15]))]
    for section in SECTIONS:
        threads = newest_first(documents, section)
        pages.append(Listing(section_path(section), section, _entries(threads)))
    return pages


def _entries(threads: list[Document]) -> list[Entry]:
    entries = []
    for thread in threads:
        first, *replies = thread.posts
        entries.append(
            Entry(thread.path, thread.title, first.author, first.written, replies=len(replies))
        )
    return entries
