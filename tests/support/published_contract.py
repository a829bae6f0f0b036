"""The contract as the installed ovphysx publishes it, parsed from its pages."""

import math
import re

import stages

from omni.ovstage_physics.model.cells import FLT_MAX
from omni.ovstage_physics.model.finding import Recorded

PAGES = stages.OVPHYSX / "docs/population"
COMPOSITIONS = sorted(page.stem.partition("-")[2] for page in PAGES.glob("composition-*.md"))
COMPONENTS = sorted(page.stem for page in PAGES.glob("[A-Z]*.md"))


def text(page):
    return re.sub(r"\[([^]]*)\]\([^)]*\)", r"\1", (PAGES / f"{page}.md").read_text()).replace("`", "")


def table(content, width):
    rows = (
        [cell.strip() for cell in line[1:-1].split(" | ")] for line in content.splitlines() if line.startswith("| ")
    )
    return [row for row in rows if len(row) >= width][1:]


def columns(component):
    """Name to (type, units, raw fallback, producer, parser default), less the inherited ones."""
    return {row[0]: row[1:6] for row in table(text(component), 7) if "inherited" not in row[0]}


def value(spelling, meters_per_unit=1.0):
    spelling = spelling.replace("**diverges**", "").strip()
    known = {"FLT_MAX": FLT_MAX, "inf": math.inf, "true": True, "false": False, "metersPerUnit": meters_per_unit}
    if not spelling or spelling.startswith("consumer setting"):
        return None
    if spelling.isidentifier() and spelling not in known:
        return spelling
    result = eval(spelling, {"__builtins__": {}}, known)
    return list(result) if isinstance(result, tuple) else result


def findings(content, cells_of):
    found = set()
    for line in content.splitlines():
        if heading := re.match(r"(?:## )?(Defect|Fragile|Note)s? \(\d+\)", line):
            kind = heading[1].lower()
        elif len(cells := cells_of(line)) >= 5 and cells[0] != "Component":
            found.add((Recorded(kind, cells[0], cells[1]), cells[2]))
    return [recorded for recorded, _ in found]
