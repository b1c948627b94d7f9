"""Telling from its address that a URL does something: by tokens, commands and verbs.

A verb is not enough, since /docs/sql/delete is a page. The weaker the verb, the more else must
point to an action: an id, a script or a query. A signed-in crawl can do harm, so it needs less.
"""

import re
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote

from freshmap import urls
from freshmap.parse.actions.words import Force, Verb, is_noun, verb_among, verb_of, words

_NONCE_NAME = re.compile(
    r".*(?:(?<!an)nonce|csrf|xsrf).*|sesskey|sectok|_token|form_?(?:key|token|hash)|sesc|otp"
    r"|_*(?:authenticity|security|request_?verification|action|confirm(?:ation)?|reset|auth|atl"
    r"|one_?time)_?token|(?:activation|confirm(?:ation)?|my_post)_?(?:key|code)"
)
_RANDOM = re.compile(
    r"(?!0x)(?=.*\d.*[a-z]|.*[a-z].*\d|\d+[A-Z]|\d{8}|REDACTED|(?:.*[a-z][A-Z]){2}).{6,}"
)
_HEX = re.compile(r"[0-9a-f]{8,}")
_KEY_NAME = re.compile(r"security|auth|(?!.*(?:page|next|prev|cont|cursor|sync)).*token")
_PAGING_NAMES = frozenset({"page", "offset", "start", "limit", "cursor"})

_COMMAND_NAME = re.compile(
    r"(?!utm_|fb_|ga_)(?:.*[_.]|sub|ve|fuse|do)?(?:action|act|aktion|accion|acao|azione|cmd)\d?"
    r"|do|op|command|task|operation|func|.*ajax"
)
_READING_COMMAND = re.compile(r"(?:get|view|show|list|load|fetch|search)(?![a-z])")
_API_READING = re.compile(r"get|view|show|list|load|fetch|(?:open)?search|query|help|feed")
_ROUTE_NAME = re.compile(r"a|m|r|mode|route|controller|method|module|event|main_page|dispatch|step")
_TEXT_NAME = re.compile(
    r".*(?:search|query|keyword|term|tag|highlight|text|categor|topic|slug|filter).*|[ui]tm_.*"
    r"|q|s|k|kw|source|ref|lang|locale|hl|variant|plan"
)
_TITLE_NAME = re.compile(r"title|name|id|page|p|doc|article")

_ID = re.compile(r"(?:.+\.)?\d+|(?=.*\d)[0-9a-f-]{8,}|(?=.*\d)\w{12,}", re.IGNORECASE)
_DIGIT = re.compile(r"\d")
_DATED = re.compile(r"/(?:19|20)\d\d/(?:\d\d?/){1,2}")
_SCRIPT = re.compile(r"php\d?|aspx?|ashx|jspa?|cgi|pl|cfm|do|action")
_MARKUP = re.compile(r"[sx]?html?")
_EXTENSION = re.compile(r"(.+)\.([A-Za-z][A-Za-z0-9]{0,5})")
_REFERENCE = re.compile(  # Where pages are named for commands.
    r"//(?:docs?|api|developers?|man|reference)\.|\.readthedocs\.|/(?:[^/]*[._-])?(?:manuals?|ref"
    r"|reference|apis?|cli|commands?|functions?|methods?|statements?|operators?|keywords?|syntax"
    r"|sql|usage|examples?|glossary|dictionary|latest|stable|v\d+)/"
)
_ARTICLES = re.compile(  # Where pages have titles, and may have actions beneath them.
    r"/(?:[^/]*[._-])?(?:docs?|documentation|features?|concepts?|guides?|tutorials?|learn|howtos?"
    r"|how-to|help|hc|support|faqs?|kb|knowledge(?:base)?|wiki|blogs?|news|articles?|questions?"
    r"|tags?|category|categories|topics?|search|legal|privacy|policies|developers?|hilfe|aide"
    r"|ayuda|ajuda|aiuto)/"
)
_CART = re.compile(
    r"/(?:cart|basket|bag|wishlist|warenkorb|panier|carrito|carrinho|carrello)"
    r"(?:/(add|change|update|clear|empty|remove|delete)(?:$|[/?]|\.js)|/\d+:\d|\?(?:.*&)?add=)"
)
_BACK_OFFICE = re.compile(
    r"https?://.*?/(?:(?:\w\w-)?admin|administrator|admincp|modcp|adm|backoffice)/", re.IGNORECASE
)
_RED_LINK = re.compile(r"[?&]redlink=1(?:&|$)")
_MUTATION = re.compile(r'"query"\s*:\s*"(?:\\n|\s)*mutation\b')
_JSON_FIELD = re.compile(r'"(\w+)"\s*:\s*"([\w.-]+)"')


class Address(NamedTuple):
    """A web URL, in the parts that the rules ask about."""

    folders: str  # With the origin, in lower case.
    segments: list[str]  # Decoded, and without the extension.
    extension: str
    ends_in_slash: bool
    parameters: list[tuple[str, str]]  # All but those that hold a search or a campaign's name.

    @staticmethod
    @lru_cache(maxsize=16)  # Several rules ask about one URL in a row.
    def of(url: str) -> "Address":
        address, _, query = url.partition("?")
        path = urls.path_and_query(address)
        segments = [unquote(x.partition(";")[0]) for x in path.strip("/").split("/")]
        extension = ""
        if named := _EXTENSION.fullmatch(segments[-1]):
            segments[-1], extension = named[1], named[2].lower()
        folders = address.lower().rstrip("/").rpartition("/")[0] + "/"
        return Address(folders, segments, extension, path.endswith("/"), _parameters(query))

    @property
    def is_script(self) -> bool:
        return _SCRIPT.fullmatch(self.extension) is not None

    @property
    def is_markup(self) -> bool:
        return _MARKUP.fullmatch(self.extension) is not None

    @property
    def is_file(self) -> bool:
        return bool(self.extension) and not self.is_script and not self.is_markup

    @property
    def is_reference(self) -> bool:
        return _REFERENCE.search(self.folders) is not None

    @property
    def is_for_reading(self) -> bool:
        """Whether it lies in a manual, a blog, a help centre or the like."""
        return self.is_reference or any(x.search(self.folders) for x in (_ARTICLES, _DATED))


def is_id(text: str) -> bool:
    return _ID.fullmatch(text) is not None


def action_in(url: str, *, is_signed_in: bool = False) -> str | None:
    """Return the evidence that fetching a web URL would do something, if there is any."""
    return command_in(url, is_signed_in=is_signed_in) or token_in(url)


def command_in(url: str, *, is_signed_in: bool = False) -> str | None:
    """Return the evidence that a URL's path or parameters hold a command."""
    verb = verb_in(url, is_signed_in=is_signed_in)
    if verb is None and is_signed_in and "?" in url and _commands_an_api(Address.of(url)):
        return "it sends a command to an API"
    return verb and f'its address says "{verb.word}"'


def _commands_an_api(address: Address) -> bool:
    """An API names its commands freely, so only those that read, with no key, are safe."""
    commands = (value for name, value in address.parameters if _COMMAND_NAME.fullmatch(name))
    is_api = address.segments[-1].lower() in ("api", "rpc")
    has_key = any(_KEY_NAME.fullmatch(name) for name, _ in address.parameters)
    return is_api and (has_key or not all(map(_API_READING.match, commands)))


def verb_in(url: str, *, is_signed_in: bool) -> Verb | None:
    """Return the verb of the command that a URL holds."""
    if cart := _CART.search(url):
        return verb_of(cart[1] or "add to cart")
    if not is_signed_in and _is_plain_page(url):  # Most URLs of a manual: spare them the rest.
        return None
    address = Address.of(missing_page(url) or url)
    return _verb_in_query(address.parameters, is_signed_in) or _verb_in_path(address, is_signed_in)


def _is_plain_page(url: str) -> bool:
    """Tell whether a URL is an HTML file with no query or id for a verb to act on."""
    is_html = url.endswith(".html") and "?" not in url
    return is_html and not _DIGIT.search("".join(url.split("/")[3:][-4:]))


def token_in(url: str, *, is_asset: bool = False) -> str | None:
    """Return the evidence that a URL carries a one-time token.

    A parameter that is only called `token` may instead sign a file's address, or name a next page.
    """
    evidence = "it carries a one-time token"
    if "?" not in url:
        return evidence if "/form_key/" in url else None
    address = Address.of(url)
    if is_asset and address.is_file:
        return None
    is_read = is_asset or address.is_file or any(x in _PAGING_NAMES for x, _ in address.parameters)
    for name, value in address.parameters:
        is_named = bool(value) and _NONCE_NAME.fullmatch(name)
        is_likely = name in ("token", "tok") and _RANDOM.fullmatch(value)
        is_hex = _KEY_NAME.fullmatch(name) and _HEX.fullmatch(value)
        is_the_name = value == "1" and len(name) == 32 and _HEX.fullmatch(name)
        if is_named or is_the_name or ((is_likely or is_hex) and not is_read):
            return evidence
    return None


def back_office(url: str) -> str | None:
    """Return the administration folder that a URL is a screen of.

    Such screens write as they open: they save drafts, migrate settings and take locks.
    """
    if not (found := _BACK_OFFICE.match(path := url.partition("?")[0])) or "ajax" in path:
        return None
    address = Address.of(url)
    is_screen = address.is_script or not (address.is_file or found[0].lower().endswith("/admin/"))
    return found[0] if is_screen and not Address.of(found[0]).is_for_reading else None


def action_in_body(body: bytes) -> str | None:
    """Return the evidence that a script's POST writes. A token is none: reads carry those too."""
    text = body[:4096].decode(errors="replace").lstrip()
    if _MUTATION.search(text):
        return "it is a GraphQL mutation"
    if text.startswith(("{", "[")):
        text = "&".join(map("=".join, _JSON_FIELD.findall(text)))
    verb = _verb_in_query(_parameters(text), is_signed_in=False)
    return verb and f'its body says "{verb.word}"'


def missing_page(url: str) -> str | None:
    """For a wiki's red link, which offers to create a page, return the address of that page."""
    if "redlink" not in url or not _RED_LINK.search(url):
        return None
    address, _, query = url.partition("?")
    kept = "&".join(x for x in query.split("&") if x not in ("redlink=1", "action=edit"))
    return f"{address}?{kept}" if kept else address


def _parameters(query: str) -> list[tuple[str, str]]:
    pairs = parse_qsl(query[:4096].replace(";", "&"), keep_blank_values=True) if query else ()
    named = ((name.lower().replace("-", "_"), value) for name, value in pairs)
    return [(name, value) for name, value in named if not _TEXT_NAME.fullmatch(name)]


def _verb_in_query(parameters: list[tuple[str, str]], is_signed_in: bool) -> Verb | None:
    has_id = any(is_id(value) for _, value in parameters)
    has_hash = any(name == "hash" and _HEX.fullmatch(value) for name, value in parameters)
    for name, value in parameters:
        if _COMMAND_NAME.fullmatch(name):  # action=delete
            verb = None if _READING_COMMAND.match(value) else verb_among(value)
            least = Force.COMMAND if is_signed_in else Force.WEAK
        elif _ROUTE_NAME.fullmatch(name):  # route=cart/remove
            verb = verb_of("/".join(value.split("/")[-2:])) or verb_among(value.rpartition("/")[2])
            least = Force.INVITING
        elif verb := verb_of(name):  # delete=7
            is_off = value.lower() in ("0", "false", "no")
            verb, least = None if is_off else verb, Force.COMMAND if has_hash else Force.INVITING
        else:  # page=logout, or type=delete&id=7
            is_title = _TITLE_NAME.fullmatch(name) and value.istitle() and ":" not in value
            verb = None if is_title else verb_of(value)
            least = Force.STRONG if has_id and value.islower() else Force.SIGN_OUT
        if verb and verb.force >= least:
            return verb
    return None


def _verb_in_path(address: Address, is_signed_in: bool) -> Verb | None:
    """Look at the last three segments, as a verb may be followed by its object."""
    segments = address.segments
    if address.is_file or (address.is_markup and address.is_for_reading):
        return None
    for place in reversed(range(len(segments))[-3:]):
        name, before, after = segments[place], segments[:place], segments[place + 1 :]
        takes_id = bool(after) and all(map(is_id, after))
        is_loose = (takes_id and is_signed_in) or (address.is_script and address.parameters)
        verb = verb_among(name) if is_loose and len(words(name)) < 4 else verb_of(name)
        if verb is None:
            continue
        follows_id = bool(before) and is_id(before[-1]) and not _DATED.search(address.folders)
        rule = _acts_signed_in if is_signed_in else _acts_anonymously
        if rule(address, verb, _Place(before, not after, follows_id, takes_id)):
            return verb
    return None


class _Place(NamedTuple):
    """Where a verb stands in a path."""

    before: list[str]
    is_last: bool
    follows_id: bool
    takes_id: bool


def _has_target(address: Address, verb: Verb, place: _Place) -> bool:
    """/posts/7/delete and /delete.php?id=7, but not the slug in /questions/7/delete-file."""
    is_aimed = place.takes_id or (place.is_last and (place.follows_id or bool(address.parameters)))
    return is_aimed and (verb.is_bare or address.is_script or not address.is_for_reading)


def _acts_anonymously(address: Address, verb: Verb, place: _Place) -> bool:
    if verb.force >= Force.INVITING and _has_target(address, verb, place):
        return True
    if address.is_markup or verb.force < Force.WEAK:
        return False
    if verb.force < Force.STRONG:
        return verb.is_bare and place.is_last and place.follows_id
    if address.is_for_reading:
        return False
    if verb.force is Force.SIGN_OUT or "cart" in verb.word:
        return True
    # Site generators end an address with a slash, and /products/trash is a product.
    has_object = len(place.before) != 1 or is_noun(place.before[0])
    is_slug = not verb.is_bare or address.ends_in_slash or not has_object
    return place.is_last and (address.is_script or not is_slug)


def _acts_signed_in(address: Address, verb: Verb, place: _Place) -> bool:
    if verb.force is Force.SIGN_OUT or _acts_anonymously(address, verb, place):
        return True
    if address.is_markup:
        return False
    if place.is_last and (address.is_script or (place.follows_id and verb.is_bare)):
        return True
    if verb.force >= Force.WEAK and _has_target(address, verb, place):
        return True
    is_title = place.is_last and _ARTICLES.fullmatch(f"/{''.join(place.before[-1:]).lower()}/")
    if address.is_reference or is_title or (address.is_for_reading and not verb.is_bare):
        return False
    is_alone = place.is_last and not place.before
    return verb.force >= (Force.WEAK if verb.is_bare and not is_alone else Force.INVITING)
