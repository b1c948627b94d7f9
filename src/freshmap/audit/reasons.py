"""Why each built-in check matters, for a reader who owns the site and did not build it."""

WHY_IT_MATTERS = {
    # Links
    "broken-link": "Visitors who follow it reach an error, and search engines a dead end.",
    "broken-asset": "The page shows a gap, loses its styling, or has parts that do not work.",
    "redirect-loop": "Browsers give up with an error, so nobody reaches the page.",
    "redirect-chain": "Each redirect adds a wait, and search engines follow only so many.",
    "redirected-link": "The link works, but more slowly, and it breaks if the redirect is removed.",
    "failing-url": "Visitors get an error. If it lasts, search engines drop the page.",
    "unverified-link": "The other site gave no clear answer, so the link may or may not work.",
    "blocked-link": "Search engines may not read the page that it leads to.",
    "blocked-asset": "Search engines judge the page without it, and may find it broken or empty.",
    "mixed-content": "Browsers may refuse to load it, or warn that the page is not secure.",
    "outside-base": "Once the site is published, the link leads out of it, as a rule to an error.",
    "local-link": "It works on its author's computer, and for no visitor.",
    "broken-anchor": "Visitors land at the top of the page, and must search for what the link"
    " promised.",
    "unusable-address": "The image does not show, or the link to write or call does nothing.",
    "empty-link-text": "Screen readers and search engines cannot tell where the link leads.",
    "orphan-page": "Visitors cannot browse to it, and search engines give it little weight.",
    "dead-end": "Visitors who arrive there have no way on to the rest of the site.",
    "deep-page": "Few visitors click so far, and search engines come by less often.",
    # Indexing
    "blocked-page": "Search engines may not read these pages, so they rank badly or not at all.",
    "noindex-start": "The site's most important page is kept out of search results.",
    "canonical-broken": "The page asks search engines to show another in its place, and that one"
    " does not work. Both may be left out of results.",
    "canonical-conflict": "Search engines get mixed signals about which page to show, and may"
    " choose the wrong one, or none.",
    "canonical-invalid": "Search engines ignore them, and choose among copies of a page by"
    " themselves.",
    "canonical-other-host": "Search engines are told to show the other site in place of this one."
    " That is right only for a test copy.",
    "hreflang-no-return": "Searchers may be shown the page in the wrong language.",
    "hreflang-invalid": "Search engines ignore it, and may show the page in the wrong language.",
    "soft-404": "The server calls it a working page, so the error can appear in search results,"
    " and links to it go unnoticed.",
    # Duplicates
    "duplicate-content": "Search engines show only one of the copies, perhaps not the one you"
    " want, and links are split among them.",
    "near-duplicate": "The pages compete for the same searches, and some may be left out.",
    "duplicate-title": "The title is the headline of a search result. Searchers cannot tell these"
    " pages apart.",
    "duplicate-description": "Their search results look alike, and give no reason to choose one.",
    "duplicate-h1": "The main heading does not tell visitors which page they are on.",
    # Pages
    "missing-title": "Search results, tabs and bookmarks have no name to show for the page.",
    "long-title": "Search results cut the title short, or replace it.",
    "missing-description": "Search engines choose the text under the result themselves, and it"
    " may not invite a click.",
    "missing-h1": "The main heading tells visitors, screen readers and search engines what the"
    " page is about.",
    "multiple-h1": "With several main headings, it is less clear what the page is about.",
    "skipped-heading": "People who use a screen reader move by headings, and a gap misleads them.",
    "missing-alt": "People who cannot see the image miss what it shows, as does image search.",
    "invalid-json-ld": "Search engines ignore it, so results lose extras such as prices or stars.",
    "large-page": "It loads slowly, and search engines may not read to its end.",
    "wrong-length": "The page can hang or fail to load, for visitors and for search engines.",
    "slow-page": "Visitors leave slow pages, and search engines read less of a slow site.",
    # Sitemaps
    "sitemap-unreadable": "Search engines learn of new and changed pages late, or never.",
    "sitemap-broken": "The sitemap sends search engines to errors, so they trust it less.",
    "sitemap-blocked": "The sitemap asks search engines to read a page that robots.txt forbids."
    " One of the two is a mistake.",
    "sitemap-noindex": "The sitemap offers a page that asks to be left out of search results. One"
    " of the two is a mistake.",
    "sitemap-redirect": "The sitemap names an old address, which wastes search engines' visits.",
    "sitemap-noncanonical": "The sitemap and the page disagree on which address to show.",
    "sitemap-orphan": "Visitors cannot browse to it, and search engines give it little weight.",
    "sitemap-missing": "Search engines may find the page, and its changes, later.",
    "sitemap-lastmod": "Search engines stop trusting the dates, and notice changes later.",
    # Comparisons
    "lost-page": "Bookmarks, search results and links from other sites lead to an error, and the"
    " page's place in search results is lost.",
    "lost-anchor": "The page exists, but the section no longer does. Links to it from elsewhere"
    " land at the top of the page.",
    "lost-indexing": "The page will drop out of search results.",
    "hidden-site": "If it goes live like this, the whole site drops out of search results.",
    "unrelated-redirect": "Visitors do not find what they came for, and the old page's place in"
    " search results is lost.",
    "temporary-redirect": "Search engines keep the old address, and are slow to rank the new one.",
    "lost-title": "The title is the headline of a search result, and bears on its rank.",
    "lost-text": "The page ranked for its text, and will rank for less without it.",
    "lost-inlinks": "Visitors can hardly browse to it, and search engines give it less weight.",
}
