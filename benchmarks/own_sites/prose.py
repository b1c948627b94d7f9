"""Invented prose, assembled from small word lists."""

from dataclasses import dataclass
from random import Random

from model import Figure, Image, Link, Paragraph, Table


def slug(text: str) -> str:
    """Turn a title into a path segment."""
    return "-".join("".join(c if c.isalnum() else " " for c in text.lower()).split())


def choices(text: str) -> list[str]:
    """Split a comma-separated word list."""
    return [item.strip() for item in text.split(",")]


@dataclass(frozen=True)
class Vocabulary:
    """Patterns, and the words that fill their `{slots}`."""

    words: dict[str, list[str]]
    titles: list[str]
    sentences: list[str]
    figures: list[str]
    link_leads: list[str]
    columns: tuple[str, str, str]

    def fill(self, rng: Random, patterns: list[str]) -> str:
        words = {slot: rng.choice(options) for slot, options in self.words.items()}
        text = rng.choice(patterns).format(**words)
        return text[0].upper() + text[1:]

    def title(self, rng: Random) -> str:
        return self.fill(rng, self.titles)

    def paragraph(self, rng: Random, fewest: int = 2) -> Paragraph:
        patterns = rng.sample(self.sentences, rng.randint(fewest, 4))
        return Paragraph(tuple(self.fill(rng, [pattern]) for pattern in patterns))

    def figure(self, rng: Random) -> Figure:
        return Figure(self.fill(rng, self.figures), rng.randint(12, 950))

    def link(self, rng: Random) -> Link:
        thing = rng.choice(self.words["thing"])
        url = f"https://library.example.org/{slug(thing)}/{rng.randint(1000, 9999)}"
        return Link(self.fill(rng, self.link_leads), f"notes on the {thing}", url)

    def image(self, rng: Random) -> Image:
        caption = self.fill(rng, ["the {quality} {thing}, seen {time}"])
        return Image(f"img-{rng.randint(1000, 9999)}.jpg", caption)

    def table(self, rng: Random) -> Table:
        things = rng.sample(self.words["thing"], rng.randint(3, 5))
        rows = [(thing, str(rng.randint(5, 400)), str(rng.randint(2, 60))) for thing in things]
        return Table(self.columns, tuple(rows))
