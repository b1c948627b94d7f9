"""A small site with real-looking pages, and the bad days that it can have."""

import itertools
import random

from tests.support.servers import Reply, links, redirect, urlset

_REQUESTS = itertools.count(1000)


def words(seed, count=40):
    draw = random.Random(seed)
    return " ".join("".join(draw.choices("aeioukmrst", k=6)) for _ in range(count))


def page(title, text, head=""):
    return (
        f"<html><head><title>{title}</title>{head}</head><body><nav>{links('/')}</nav>"
        f"<main><h1>{title}</h1><p>{text}</p></main></body></html>"
    )


def _stamped(request):
    return page("Back soon", f"Sorry, {request.path} is down. Request {next(_REQUESTS)}f3a.")


def _login_wall(request, form="/login?next={path}"):
    if request.path.startswith("/login"):
        return page("Sign in", "Your name")
    return redirect(form.format(path=request.path, id=next(_REQUESTS)), 302)


def _beside_new_pages(bad_day, holder):
    """The page `holder` links to a few that work, as the start page of a redesign would."""
    new = "/register", "/forgot", "/terms"

    def answer(request):
        if request.path in new:
            return page(request.path, words(request.path))
        if request.path.partition("?")[0] == holder:
            kept = (f"/page-{n}" for n in range(29 * (holder == "/")))
            return page("Welcome", words("home") + links(*new, *kept))
        return bad_day(request)

    return answer


def _two_servers(request):
    is_down = request.path[-1] in "13579"
    return Reply("Bad gateway", 502) if is_down else page("Back soon", "Please wait.")


# Each answers in place of the site, or gives None to let a request through.
BAD_DAYS = {
    "maintenance": lambda _: page("Back soon", "We are making some improvements."),
    "login wall": _login_wall,
    "all 404": lambda _: Reply("Not here", 404),
    "all 500": lambda x: None if x.path == "/robots.txt" else Reply("Oops", 500),
    "disallow": lambda x: "User-agent: *\nDisallow: /" if x.path == "/robots.txt" else None,
    "robots.txt 500 too": lambda _: Reply("Oops", 500),
    "stamped maintenance": _stamped,
    "503": lambda x: None if x.path == "/robots.txt" else Reply("Later", 503, {"Retry-After": 0}),
    "403": lambda _: Reply("Forbidden", 403),
    "blank": lambda _: Reply(""),
    "plain text": lambda _: Reply("Down for maintenance", type="text/plain"),
    "only the start page works": lambda x: None if x.path == "/" else Reply(status=404),
    "redirect loop": lambda x: redirect(x.path),
    "login wall, by path": lambda x: _login_wall(x, "/login{path}"),
    "login wall, with a session": lambda x: _login_wall(x, "/login;jsessionid={id}"),
    "login wall with links": _beside_new_pages(_login_wall, "/login"),
    "dead links beside new pages": _beside_new_pages(lambda _: Reply(status=404), "/"),
    "maintenance, or a 502": _two_servers,
    "stamped, with no spaces": lambda _: f"<p>系统维护中。请求编号{next(_REQUESTS)}f3a</p>",
}


class LivingSite:
    """Thirty pages, with a sitemap, a redirect, a dead link and a page that robots.txt bars."""

    def __init__(self, serve, folder="/", count=29):
        self.bad_day = None
        self.server = serve({}, fallback=self._answer)
        self.origin, self.url = self.server.origin, self.server.origin + folder
        self.paths = [f"{folder}page-{n}" for n in range(count)]
        self.pages = {path: page(f"Page {path[1:]}", words(path)) for path in self.paths}
        others = "/old", "/dead", "/private"
        self.pages[folder] = page("Home", words("home") + links(*self.paths, *others))
        self.pages["/old"] = redirect(self.paths[0])
        self.pages["/map.xml"] = urlset(self.origin, folder, *self.paths)
        robots = f"User-agent: *\nDisallow: /private\nSitemap: {self.origin}/map.xml"
        self.pages["/robots.txt"] = Reply(robots, type="text/plain")

    def _answer(self, request):
        reply = self.bad_day and BAD_DAYS[self.bad_day](request)
        return self.pages.get(request.path, Reply(status=404)) if reply is None else reply

    def take_requests(self):
        """Return the paths that were asked for since the last call."""
        paths = [seen.path for seen in self.server.log]
        self.server.log.clear()
        return paths
