"""Choosing the proxy for an origin."""

import os

from freshmap import urls


def proxy_for(origin: str, named: str | None) -> str:
    """Return the named proxy, else the environment's, which never serves loopback. '' is none."""
    if named:
        return named
    if urls.is_loopback(origin) or not any(name.lower().endswith("_proxy") for name in os.environ):
        return ""
    from urllib import request

    scheme, _, authority = origin.partition("://")
    proxies = request.getproxies()
    return "" if request.proxy_bypass(authority) else proxies.get(scheme, proxies.get("all", ""))


def split_login(proxy: str) -> tuple[str, str]:
    """Return a proxy's address without its `user:password`, and that."""
    scheme, mark, rest = proxy.partition("://") if "://" in proxy else ("", "", proxy)
    login, _, host = rest.rpartition("@")
    return scheme + mark + host, login
