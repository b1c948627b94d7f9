"""Blog-engine markup: semantic tags, with noise both around the article and inside it."""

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
    Table,
    newest_first,
)
from newsroom import NAME, SECTIONS, listings, section_path
from visit import Visit

BANNERS = [
    "Spring offer: three months of the Courier for the price of one.",
    "Nominate a neighbour for the Wrenmouth Community Awards.",
    "Our harbour podcast is back for a second series.",
    "Take the Courier with you: get the app.",
    "Got a story? The news desk wants to hear from you.",
]
APPEALS = [
    "Local reporting takes time and money. Become a supporter and keep it free for everyone.",
    "Never miss a story. Our morning newsletter brings the town to your inbox at seven.",
]
ADVERTS = [
    "Draughty windows? Pellam Glazing fits a whole house in a day.",
    "Sunday lunch by the water at the Tipsy Cormorant. Children eat free.",
    "Switch to Fenlight broadband and pay nothing until autumn.",
    "Ottery Motors: every used car checked, cleaned and guaranteed.",
    "Thinking of selling? Ask Brack and Daughters for a free valuation.",
    "Sleep better on a handmade Downholt mattress.",
]


def render(page: Page, visit: Visit) -> str:
    """Return a page's HTML. Standing pages are cached, so only a deploy changes them."""
    if isinstance(page, Listing):
        return _layout(page, visit, _archive(page, visit), cached=False)
    if page.section:
        return _layout(page, visit, _article(page, page.section, visit), cached=False)
    text = "\n".join(_block(block, visit) for block in page.posts[0].blocks)
    main = f"""<article class="page type-page"><h1 class="entry-title">{page.title}</h1>
<div class="entry-content">{text}</div></article>"""
    return _layout(page, visit, main, cached=True)


def _layout(page: Page, visit: Visit, main: str, *, cached: bool) -> str:
    theme = "broadsheet" if visit.redesigned else "gazette"
    assets = visit.href(f"wp-content/themes/{theme}")
    menu = _items([visit.link(section_path(name), name) for name in SECTIONS])
    legal = _items([visit.link(doc.path, doc.title) for doc in visit.documents if not doc.section])
    brand = visit.link("index.html", NAME)
    script = banner = sidebar = ""
    if not cached:
        script = f'<script>var courier = {{"nonce":"{visit.token(10)}"}};</script>'
        banner = f"""<div class="top-bar"><span>{visit.now:%A %d %B %Y}</span>
<p>{visit.rng.choice(BANNERS)}</p></div>"""
        sidebar = _sidebar(visit)
    if visit.redesigned:
        body = f"""<div class="wp-site-blocks"><header class="wp-block-template-part">
<p class="wp-block-site-title">{brand}</p><p>Independent since 1887</p>
<nav class="wp-block-navigation" aria-label="Sections"><ul>{menu}</ul></nav></header>{banner}
<main id="wp--skip-link--target" class="wp-block-group is-layout-flex">
<div class="wp-block-column">{main}</div>{sidebar}</main>
<footer class="wp-block-template-part"><h2>More from the Courier</h2><ul>{menu}{legal}</ul>
<p>Published by Wrenmouth Media Cooperative.</p></footer></div>"""
    else:
        body = f"""<div id="page" class="site">{banner}
<a class="skip-link screen-reader-text" href="#primary">Skip to content</a>
<header id="masthead" class="site-header"><p class="site-title">{brand}</p>
<nav id="site-navigation"><ul class="menu">{menu}</ul></nav></header>
<div class="site-content"><main id="primary" class="site-main">{main}</main>{sidebar}</div>
<footer id="colophon"><ul class="menu">{legal}</ul>
<p>&copy; 2025 {NAME}. Build {visit.asset_hash("build")}.</p></footer></div>"""
    return f"""<!DOCTYPE html>
<html lang="en-GB"><head><meta charset="UTF-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{page.title} {"|" if visit.redesigned else "&#8211;"} {NAME}</title>
<meta property="og:title" content="{page.title}">
<meta name="generator" content="Inkpress 6.{visit.build}">
<link rel="stylesheet" href="{assets}/style.{visit.asset_hash("css")}.css">{script}</head>
<body class="theme-{theme} {"archive" if isinstance(page, Listing) else "single"}">
{body}
<script src="{assets}/app.{visit.asset_hash("js")}.js" defer></script></body></html>
"""


def _article(article: Document, section: str, visit: Visit) -> str:
    post = article.posts[0]
    blocks = [_block(block, visit) for block in post.blocks]
    blocks.insert(visit.rng.randint(2, 3), _advert(visit))
    others = [doc for doc in newest_first(visit.documents) if doc is not article]
    teaser, *related = (visit.link(doc.path, doc.title) for doc in visit.rng.sample(others, 4))
    if len(blocks) > 7:
        blocks.insert(7, f'<p class="inline-related"><strong>Read more:</strong> {teaser}</p>')
    text = "\n".join(blocks)
    time = f'<time datetime="{post.written.isoformat()}">{visit.ago(post.written)}</time>'
    category = visit.link(section_path(section), section)
    shares = f"""<div class="sharing"><span class="count">{visit.counter(article.path, 40)}</span>
shares <a href="https://social.example.net/share?n={visit.token(10)}">Share this</a></div>"""
    appeal = f'<div class="wp-block-group has-background"><p>{visit.rng.choice(APPEALS)}</p></div>'
    number = visit.stable(article.path).randint(1000, 9999)
    if visit.redesigned:
        home = visit.link("index.html", "Home")
        return f"""<nav aria-label="Breadcrumb">{home} / {category}</nav>
<article class="post-{number}"><h1 class="wp-block-post-title">{article.title}</h1>
<div class="wp-block-post-author">By {post.author}</div>
<div class="wp-block-post-date">{time}</div>{shares}
<div class="wp-block-post-content">{text}</div>{appeal}</article>
<section class="wp-block-query"><h2>Keep reading</h2><ul>{_items(related)}</ul></section>"""
    return f"""<article id="post-{number}" class="post type-post status-publish hentry">
<header class="entry-header"><span class="cat-links">{category}</span>
<h1 class="entry-title">{article.title}</h1>
<div class="entry-meta"><span class="byline">By {post.author}</span> {time}</div></header>
<div class="entry-content">{text}{appeal}{shares}
<div class="related-posts"><h3>You may also like</h3><ul>{_items(related)}</ul></div></div>
</article>"""


def _archive(listing: Listing, visit: Visit) -> str:
    prefix = "wp-block-post" if visit.redesigned else "entry"
    cards = [
        f"""<article class="{prefix}">
<h2 class="{prefix}-title">{visit.link(entry.path, entry.title)}</h2>
<div class="{prefix}-meta">By {entry.author}
<time datetime="{entry.written.isoformat()}">{visit.ago(entry.written)}</time></div>
<div class="{prefix}-excerpt"><p>{entry.excerpt}</p></div></article>"""
        for entry in listing.entries
    ]
    cards.insert(3, _advert(visit))
    if listing.title not in SECTIONS:
        pages = [page for page in listings(visit.documents) if page.title not in SECTIONS]
        links = " ".join(visit.link(page.path, str(n)) for n, page in enumerate(pages, 1))
        cards.append(f'<nav class="pagination" aria-label="Posts">{links}</nav>')
    return f'<h1 class="page-title">{listing.title}</h1>\n' + "\n".join(cards)


def _sidebar(visit: Visit) -> str:
    popular = visit.stable(f"popular/{visit.version}").sample(newest_first(visit.documents), 5)
    links = _items([visit.link(doc.path, doc.title) for doc in popular])
    return f"""<aside class="widget-area"><section class="widget">
<h2>{"Trending now" if visit.redesigned else "Most read"}</h2><ol>{links}</ol></section>
{_advert(visit)}<form method="post" action="https://mail.example.net/join">
<input type="hidden" name="_nonce" value="{visit.token(10)}">
<label>Email <input type="email" name="email"></label><button>Sign up</button></form></aside>"""


def _advert(visit: Visit) -> str:
    number = visit.rng.randrange(len(ADVERTS))
    return f"""<div class="code-block code-block-2" id="slot-{visit.token(6)}">
<small>Advertisement</small>
<a rel="sponsored" href="https://click.example.net/{number}?c={visit.token(12)}">
<img src="https://media.example.net/{number}/300x250.png" alt=""></a>
<p>{ADVERTS[number]}</p></div>"""


def _items(links: list[str]) -> str:
    return "".join(f"<li>{link}</li>" for link in links)


def _block(block: Block, visit: Visit) -> str:
    match block:
        case Paragraph(sentences):
            return f"<p>{' '.join(sentences)}</p>"
        case Heading(text):
            return f'<h2 class="wp-block-heading">{text}</h2>'
        case Figure(lead, value):
            return f"<p>{lead} {value}.</p>"
        case Link(lead, text, url):
            return f'<p>{lead} <a href="{url}" rel="noopener">{text}</a>.</p>'
        case Notice(text):
            return f"<p><em>{text}</em></p>"
        case Image(name, caption):
            source = visit.href(f"wp-content/uploads/{name}")
            return f"""<figure class="wp-block-image"><img loading="lazy" src="{source}"
alt="{caption}"><figcaption>{caption}</figcaption></figure>"""
        case Table(header, rows):
            head = "".join(f"<th>{cell}</th>" for cell in header)
            body = "".join(f"<tr><td>{'</td><td>'.join(row)}</td></tr>" for row in rows)
            return f"""<figure class="wp-block-table"><table><thead><tr>{head}</tr></thead>
<tbody>{body}</tbody></table></figure>"""
