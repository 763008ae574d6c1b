"""Usage: listing.py COPIES < NAMES

Prints a listing of releases with that many copies of the named assets.
"""

import json
import sys

from support.listings import from_names

json.dump(from_names(sys.stdin.read(), int(sys.argv[1])), sys.stdout)
