# The one list of exports, which both type checkers and __init__.py read.
# isort: skip_file

from .api.index import Index as Index, copy as copy
from .api.index import open as open  # noqa: A004
from .api.robots import Permission as Permission, robots as robots
from .api.sitemap_keeper import SitemapKeeper as SitemapKeeper
from .api.sitemaps import check_sitemap as check_sitemap
from .api.sitemaps import indexnow_key as indexnow_key
from .api.sitemaps import read_sitemap as read_sitemap
from .api.sitemaps import write_sitemap as write_sitemap
from .audit.custom.definition import Check as Check, StoredPage as StoredPage, check as check
from .audit.extent import CrawlExtent as CrawlExtent
from .audit.priorities import Priority as Priority
from .audit.queries.findings import AuditFinding as AuditFinding
from .audit.report import Report as Report
from .errors import CrawlError as CrawlError
from .errors import FreshmapError as FreshmapError
from .errors import StorageError as StorageError
from .errors import UnusableIndexError as UnusableIndexError
from .errors import UsageError as UsageError
from .export.run import Chunks as Chunks, Exported as Exported
from .freshness.ttl import AdaptiveTTL as AdaptiveTTL, TTLPolicy as TTLPolicy, TTLState as TTLState
from .index.engine.copying import Copied as Copied
from .inspection.dom import Dom as Dom, dom as dom
from .mcp.server import serve_mcp as serve_mcp
from .records import Alert as Alert
from .records import Alternate as Alternate
from .records import ChangeGroup as ChangeGroup
from .records import Change as Change
from .records import Diff as Diff
from .records import Document as Document
from .records import Edit as Edit
from .records import Element as Element
from .records import Finding as Finding
from .records import Heading as Heading
from .records import Hit as Hit
from .records import Inlink as Inlink
from .records import LastCrawl as LastCrawl
from .records import Link as Link
from .records import Page as Page
from .records import PastVisit as PastVisit
from .records import Problem as Problem
from .records import Progress as Progress
from .records import Rank as Rank
from .records import Redirect as Redirect
from .records import Reparsed as Reparsed
from .records import Rows as Rows
from .records import SitemapEntry as SitemapEntry
from .records import Status as Status
from .records import Summary as Summary
from .records import Url as Url
from .records import Worked as Worked
from .sitemaps.submit.queries import Submission as Submission
from .sitemaps.submit.submission import SubmitError as SubmitError, Submitted as Submitted
from .sitemaps.write.parts import WrittenSitemap as WrittenSitemap
from .web.serving import Server as Server, serve as serve

__version__: str
