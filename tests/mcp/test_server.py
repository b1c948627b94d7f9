"""The MCP server, as the SDK's own client sees it."""

import asyncio
import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from queue import Queue
from threading import Event

import pytest

from freshmap.mcp.answers import LONGEST_ANSWER
from freshmap.mcp.server import build_server
from tests.support.living import page, words
from tests.support.servers import links

TOKEN = "s3cr3t-t0ken-0f-the-crawl"
TEA = (
    "</p><h2 id=brew>Brewing</h2><p>Steep the leaves for {} minutes.<h2 id=keep>Keeping</h2><p>Dry."
)


def connect(server):
    from mcp import Client  # Slow to import, and most test workers never need it.

    return Client(server)


async def answer(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content


def test_every_tool_while_a_crawl_writes(serve, index, location, engine, clock):
    from mcp import StdioServerParameters

    asked, turns, done = Queue(), Queue(), Event()

    def chained(request):
        """Answer when the test says so, with a link to one more page."""
        asked.put(request.path)
        turns.get(timeout=150)
        following = "" if done.is_set() else links(f"{request.path}x")
        return page(request.path, words(request.path) + following)

    home = f"Signed in with {TOKEN}. " + links("/tea", "/dead")
    site = serve({"/": page("Home", home), "/tea": page("Tea", TEA.format("two"))})
    index.crawl(site.url, bearer=TOKEN)
    site.pages["/tea"] = page("Tea", TEA.format("three"))
    clock.sleep(60)
    index.crawl(bearer=TOKEN)
    site.pages |= {f"/more{'x' * n}": chained for n in range(20)}
    site.pages["/"] = page("Home", home + links("/more"))
    if engine == "sqlite":
        command = ["-m", "freshmap", "mcp", "-vv", "--index", str(location)]
        server = StdioServerParameters(command=sys.executable, args=command, env=dict(os.environ))
    else:  # A second process would cost seconds, and show nothing more of stdio.
        server = build_server(index)

    async def session(pool):
        async with connect(server) as client:
            tools = (await client.list_tools()).tools
            crawl = pool.submit(index.crawl, bearer=TOKEN, timeout=150, allow_traps=True)
            stored, answers = [asked.get(timeout=150)], {}
            for tool, arguments in {
                "search": {"query": "steep leaves"},
                "read": {"url": f"{site.origin}/tea#brew"},
                "changes": {"kind": "content"},
                "findings": {"code": "broken-link"},
            }.items():
                turns.put(None)
                answers[tool] = await answer(client, tool, **arguments)
                stored.append(asked.get(timeout=150))
            answers["new"] = await answer(client, "read", url=site.origin + stored[-2])
            answers["home"] = await answer(client, "read", url=site.url)
            assert not crawl.done()
            return tools, answers, crawl

    with ThreadPoolExecutor() as pool:
        try:
            tools, answers, crawl = asyncio.run(session(pool))
        finally:
            done.set()
            turns.put(None)
    assert crawl.result().complete
    assert [tool.name for tool in tools] == ["search", "read", "changes", "findings"]
    assert all(x.annotations.read_only_hint and not x.annotations.open_world_hint for x in tools)
    hit, finding = answers["search"]["hits"][0], answers["findings"]["findings"][0]
    change = next(x for x in answers["changes"]["changes"] if x["url"].endswith("/tea"))
    assert hit["url"] == answers["read"]["url"] == f"{site.origin}/tea"
    assert answers["read"]["markdown"] == "## Brewing\n\nSteep the leaves for three minutes."
    assert change["edits"] == ["Steep the leaves for [-two-] {+three+} minutes."]
    assert (finding["url"], finding["found_on"]) == (f"{site.origin}/dead", site.url)
    assert all(x["fetched_at"].startswith("2027-") for x in (hit, answers["read"], change, finding))
    assert words("/morexxx") in answers["new"]["markdown"]
    assert "Signed in with" in answers["home"]["markdown"]
    assert TOKEN not in json.dumps(answers)


@pytest.mark.sqlite
def test_answers_are_bounded_and_go_on_and_errors_are_clear(serve, index, clock):
    pages = {f"/{n}": page(f"{n} " * 400, f"Tea {words(n)}{links(f'/dead{n}')}") for n in range(7)}
    terms = (f"<p id=term{n}>Term {n}: {words(n, 100)}" for n in range(60))
    pages["/long"] = page("Long", "".join(terms))
    site = serve(pages | {"/": links(*pages)})
    index.crawl(site.url)
    long = f"{site.origin}/long"

    async def every(client, tool, items, step, **arguments):
        found = []
        while True:
            got = await answer(client, tool, limit=3, **arguments)
            assert 0 < len(got[items]) <= 3
            found += got[items]
            if got[f"next_{step}"] is None:
                return found
            arguments[step] = got[f"next_{step}"]

    async def session():
        async with connect(build_server(index)) as client:
            hits = await every(client, "search", "hits", "offset", query="tea")
            assert [x["url"] for x in hits] == [hit.url for hit in index.search("tea")] != []
            assert {len(x["title"]) for x in hits} == {500}
            changes = await every(client, "changes", "changes", "before")
            assert [x["id"] for x in changes[::-1]] == [change.id for change in index.changes()]
            broken = await every(client, "findings", "findings", "offset", code="broken-link")
            assert len({x["url"] for x in broken}) == len(broken) == 7

            site.pages["/dead0"] = page("Back", words("back"))
            clock.sleep(60)
            index.crawl()
            assert (await answer(client, "findings", limit=1))["totals"]["broken-link"] == 6

            parts = [await answer(client, "read", url=long, part=n) for n in (1, 2, 3)]
            assert all(len(x["markdown"]) <= LONGEST_ANSWER and x["parts"] == 3 for x in parts)
            assert "\n\n".join(x["markdown"] for x in parts) == index.read(long).markdown
            assert "Term 59:" in (await answer(client, "read", url=f"{long}#term59"))["markdown"]

            for tool, arguments, cause in [
                ("read", {"url": long, "part": 4}, "The last is 3"),
                ("read", {"url": f"{long}g".replace("//", f"//me:{TOKEN}@")}, f"mean {long}?"),
                ("search", {"query": " "}, "nothing to search for"),
                ("search", {"query": "tea", "limit": 999}, "50"),
                ("changes", {"since": "lately"}, "not a duration"),
                ("findings", {"code": "broken"}, "broken-link"),
                ("findings", {"url": f"{site.origin}/nowhere"}, "not in the index"),
            ]:
                result = await client.call_tool(tool, arguments)
                assert result.is_error
                assert cause in result.content[0].text
                assert TOKEN not in result.content[0].text

    asyncio.run(session())


@pytest.mark.sqlite
def test_a_missing_index_is_refused_at_the_start(cli):
    code, out, err = cli("mcp")
    assert (code, out) == (2, "")
    assert "There is no index" in err
