from contextlib import ExitStack, closing
from functools import cache

import pytest

import freshmap
from tests.support.servers import Site
from tests.web.shop import TOKEN, Shop, crawl_shop


@pytest.fixture(scope="module")
def shops(request, tmp_path_factory):
    """Each server's background work starts processes, so tests that only read share one."""

    @cache
    def on(engine):
        folder, token = tmp_path_factory.mktemp("shop"), None
        location, old = folder / "site.db", folder / "old.db"
        if engine == "postgresql":
            location, token = request.getfixturevalue("cluster").new_schema(), TOKEN
        site = stack.enter_context(closing(Site({})))
        index, old = crawl_shop(site, location, old), freshmap.open(old)
        server = stack.enter_context(freshmap.serve(index, port=0, token=token, against=old))
        return Shop(site, index, old, server)

    with ExitStack() as stack:
        yield on


@pytest.fixture
def shop(shops, engine):
    """The test must leave it as it is. On PostgreSQL it is served behind a token."""
    return shops(engine)
