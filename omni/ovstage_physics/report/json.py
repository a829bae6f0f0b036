"""Strict JSON."""

import json
from collections.abc import Mapping

from ..model.cells import strict


def document(content: Mapping[str, object]) -> str:
    return json.dumps(strict(content), allow_nan=False)
