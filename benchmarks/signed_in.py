"""Crawl a real WordPress and a real MediaWiki as their administrator, and check for harm.

    python benchmarks/signed_in.py CMS_FOLDER [wordpress] [mediawiki]

CMS_FOLDER holds a launcher for each system, which takes `start DIR PORT`, `login DIR` and
`stop DIR`. What counts as an action is listed here for each product, apart from freshmap's rules.
"""

import json
import re
import sqlite3
import sys
from collections import Counter
from contextlib import closing

from cms import main, output

ACTIONS = {
    "wordpress": r"^POST|nonce=|[?&]action=(?!lostpassword)|-new\.php|add-to-cart",
    "mediawiki": r"^POST|token=|UserLogout|action=(?!history|info|help|query|feed|opensearch)",
}
RED_LINK = "redlink=1"  # It opens no page that exists.
SIGNED_IN = {"wordpress": "action=logout", "mediawiki": "Special:UserLogout"}
WORDPRESS_CONTENT = """
    SELECT * FROM wp_posts; SELECT * FROM wp_postmeta;
    SELECT * FROM wp_comments; SELECT * FROM wp_commentmeta; SELECT * FROM wp_terms;
    SELECT * FROM wp_users; SELECT option_value FROM wp_options
    WHERE option_name IN ('template', 'active_plugins', 'sidebars_widgets', 'blogname')
"""
MEDIAWIKI_CONTENT = (
    "SELECT page_id, page_title, page_latest FROM page",
    *(f"SELECT * FROM {x}" for x in ("revision", "archive", "logging", "page_restrictions")),
    "SELECT wl_title FROM watchlist",
    "SELECT rc_id, rc_patrolled FROM recentchanges",
)


def content(system, folder):
    if system == "wordpress":
        client = "mariadb", "--no-defaults", "-S", folder / "db.sock", "-u", "root", "wp"
        return output(*client, "-e", WORDPRESS_CONTENT).splitlines()
    with closing(sqlite3.connect(folder / "data/wiki.sqlite")) as db:
        return [row for query in MEDIAWIKI_CONTENT for row in db.execute(query)]


def check(launcher, folder, url):
    system, log = launcher.name, folder / "access.log"
    cookies = output(launcher, "login", folder).strip()
    before = content(system, folder)
    log.write_text("")
    crawl = "crawl", url, "--cookies", cookies, "--ignore-robots", "--assets", "--format", "json"
    summary = json.loads(
        output(sys.executable, "-m", "freshmap", *crawl, "--index", folder / "x.db")
    )
    requests = log.read_text().splitlines()
    home = output("curl", "-fsL", "--noproxy", "*", "-b", cookies, url)
    changed = Counter(before) - Counter(after := content(system, folder))
    changed += Counter(after) - Counter(before)
    actions = [x for x in requests if re.search(ACTIONS[system], x) and RED_LINK not in x]
    is_signed_in = SIGNED_IN[system] in home
    print(
        f"{system}: {len(requests):,} requests in {summary['seconds']:.0f} s,"
        f" complete: {summary['complete']}, actions: {len(actions)},"
        f" rows changed: {changed.total()}, still signed in: {is_signed_in}"
    )
    for line in [*actions, *changed][:20]:
        print(f"  {str(line)[:200]}")
    return summary["complete"] and is_signed_in and not actions and not changed


if __name__ == "__main__":
    main(__doc__, ACTIONS, check)
