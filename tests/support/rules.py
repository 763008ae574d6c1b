"""flash-attention's rules, as the driver has them."""

import json
from pathlib import Path

from driver.protocol.rules import Rules

FILE = Path(__file__).resolve().parents[2] / "matrix/projects/flash-attention.json"
RULES = Rules.of(json.loads(FILE.read_text()))
