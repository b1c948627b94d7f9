"""A site to break, and a receiver of what Apprise sends."""

import json

from tests.support.servers import Reply, links, urlset

NOINDEX = '<meta name="robots" content="noindex">'


def page(name, head="", *hrefs):
    return f"<title>{name}</title>{head}<main><h1>{name}</h1>{links(*hrefs)}</main>"


def shop(serve, size=12, **options):
    """Serve a start page that links to `/p0` and so on, with a robots.txt and a sitemap."""
    paths = [f"/p{n}" for n in range(size)]
    pages = {"/": page("Home", "", *paths), **{x: page(x, "", "/") for x in paths}}
    site = serve(pages, **options)
    site.pages["/robots.txt"] = Reply(f"User-agent: *\nAllow: /\nSitemap: {site.url}map.xml\n")
    site.pages["/map.xml"] = urlset(site.origin, *pages)
    site.paths, site.sound = list(pages), dict(site.pages)
    return site


def add_to_head(site, paths, markup=NOINDEX):
    site.pages |= {path: markup + site.sound[path] for path in paths}


def add_to_robots(site, lines):
    site.pages["/robots.txt"] = Reply(site.sound["/robots.txt"].body + lines)


def mend(site):
    site.pages = dict(site.sound)


class Inbox:
    """It answers with each of `statuses` in turn, and then with 200."""

    def __init__(self, serve, *statuses, clock=lambda: None):
        self.statuses, self.messages, self._clock = list(statuses), [], clock
        self.server = serve({}, fallback=self._receive)
        self.address = f"json://me:hunter2@127.0.0.1:{self.server.port}/hook-secret"

    def _receive(self, request):
        message = json.loads(request.rfile.read(int(request.headers["Content-Length"])))
        if self.statuses:
            return Reply(status=self.statuses.pop(0))
        self.messages.append(message | {"at": self._clock()})
        return "Thanks"

    @property
    def texts(self):
        return [x["message"] for x in self.messages]
