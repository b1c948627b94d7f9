"""Run the tests: python3 scripts/test.py [PYTEST ARGUMENTS]"""

import os
import sys

from environment import ROOT, become, prepare

prepare(with_tools=True)
os.chdir(ROOT)
become("python", "-m", "pytest", "--numprocesses=4", *sys.argv[1:])
