"""Settings: what they are, how their values are read, and where they come from."""

from freshmap.settings.checking import check as check
from freshmap.settings.checking import closest as closest
from freshmap.settings.options import CRAWL_OPTIONS as CRAWL_OPTIONS
from freshmap.settings.options import OPTIONS as OPTIONS
from freshmap.settings.options import WORKER_OPTIONS as WORKER_OPTIONS
from freshmap.settings.options import Settings as Settings
from freshmap.settings.options import UrlFilter as UrlFilter
from freshmap.settings.options import url_test as url_test
from freshmap.settings.sources import Memory as Memory
from freshmap.settings.sources import Sources as Sources
from freshmap.settings.sources import after_run as after_run
from freshmap.settings.sources import default_index as default_index
