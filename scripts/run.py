"""Run freshmap from this checkout: python3 scripts/run.py demo"""

import sys

from environment import become, prepare

prepare(with_tools=False)
become("python", "-m", "freshmap", *sys.argv[1:])
