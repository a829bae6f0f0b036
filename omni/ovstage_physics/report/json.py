"""Strict JSON."""

import json
from typing import Any

from ..model.cells import strict


def document(content: dict[str, Any]) -> str:
    return json.dumps(strict(content), allow_nan=False)
