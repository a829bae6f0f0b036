"""Our tables against the contract that comes with the installed ovphysx."""

import re
import tomllib
from importlib import metadata

import published_contract
import pytest
import stages

from omni.ovstage_physics.contract.column import ANY_INSTANCE, Producer
from omni.ovstage_physics.contract.components import COMPONENTS
from omni.ovstage_physics.contract.joint_columns import INSTANCES_READ, PER_AXIS
from omni.ovstage_physics.engine.physx.prim_values import version
from omni.ovstage_physics.lint.column_report import raw_fallback
from omni.ovstage_physics.lint.comparisons import same
from omni.ovstage_physics.model.release import RELEASE, REQUIREMENTS
from omni.ovstage_physics.model.units import Units
from omni.ovstage_physics.report.rule_docs import markdown
from omni.ovstage_physics.rules import RULES

CENTIMETRES = Units(0.01)
PRODUCERS = {"resolved USD": Producer.RESOLVED, "not written": Producer.AUTHORED, "when unauthored": Producer.SUPPLIED}
# By the contract's own definition these diverge, and it lists them as defects, but its tables leave the mark off.
UNMARKED = re.compile(r"size|.*(Limit|low|high|[rR]atio)|physxArticulation:.*Threshold")


def recorded_for(release):
    return {row for rule in RULES.values() if release in rule.versions for row in rule.recorded}


def test_the_tables_describe_the_installed_version():
    assert version().startswith(f"{RELEASE}.")


def test_every_component_is_recorded():
    assert sorted(COMPONENTS) == published_contract.COMPONENTS
    assert sum(component.is_api for component in COMPONENTS.values()) == 30


@pytest.mark.parametrize("name", published_contract.COMPONENTS)
def test_columns_agree(name):
    component, theirs = COMPONENTS[name], published_contract.columns(name)
    assert [column.name for column in component.columns] == list(theirs)
    owner = ("", (f"{name}:rotX" if name in PER_AXIS else name,)) if component.is_api else (name, ())
    differences = []
    for column in component.columns:
        kind, units, fallback, producer, default = theirs[column.name]
        raw = raw_fallback(column.name.replace(ANY_INSTANCE, "rotX"), *owner)
        diverges = raw is not None and not same(column.parse(raw, CENTIMETRES), column.default_at(CENTIMETRES))
        writes = next((each for start, each in PRODUCERS.items() if producer.startswith(start)), Producer.COMPUTED)
        simple_units = units.split(" (")[0].replace("none", "") if ":" not in units else column.units
        aspects = {
            "type": (str(column.type), kind.replace("bool8", "bool")),
            "units": (column.units, simple_units),
            "raw fallback": (raw, published_contract.value(fallback)),
            "producer": (column.producer, writes),
            "default in metres": (column.default_at(Units()), published_contract.value(default)),
            "default in centimetres": (column.default_at(CENTIMETRES), published_contract.value(default, 0.01)),
            "diverges": (diverges, "diverges" in default or (diverges and bool(UNMARKED.fullmatch(column.name)))),
        }
        differences += [f"{column.name}, {aspect}: {pair}" for aspect, pair in aspects.items() if not same(*pair)]
    assert differences == []


@pytest.mark.parametrize("name", [name for name, component in COMPONENTS.items() if component.is_api])
def test_gates_agree(name):
    from ovphysx.population import API_MULTI_APPLY, API_REQUIRES

    component = COMPONENTS[name]
    required = component.requires.partition(":")[0]
    assert ((required,) if required.endswith("API") else ()) == API_REQUIRES[name]
    read = {instance for by_api in INSTANCES_READ.values() for instance in by_api.get(name, ())}
    assert read == set(API_MULTI_APPLY.get(name, ()))
    if component.approximations:
        assert {column.gated for column in component.columns} == {
            "No usd-schemas gate" not in published_contract.text(name)
        }


def test_every_finding_of_the_installed_version_has_a_rule():
    listed = published_contract.findings(
        published_contract.text("findings"), lambda line: [c.strip() for c in line.split("|")[1:-1] if "---" not in c]
    )
    assert len(listed) == 66
    assert set(listed) == recorded_for(RELEASE)


def test_every_finding_of_the_specification_has_a_rule():
    listed = published_contract.findings(stages.shared("spec/findings.txt").read_text(), lambda line: line.split("\t"))
    assert len(listed) == 63
    assert set(listed) - recorded_for("0.6") == set()


def test_every_rule_explains_itself():
    for id, rule in RULES.items():
        assert re.fullmatch(r"[a-z]+(-[a-z]+)+|RB(\.COL)?\.\d{3}(-2026)?", id)
        assert rule.title and rule.cause and rule.fix, id


def test_the_manual_lists_the_rules_as_they_are():
    assert (stages.PROJECT / "docs/findings.md").read_text() == markdown(RULES.values())


def test_the_release_is_the_one_that_is_pinned():
    project = tomllib.loads((stages.PROJECT / "pyproject.toml").read_text())["project"]
    assert set(REQUIREMENTS) < set(project["dependencies"])
    assert REQUIREMENTS[0].startswith(f"ovphysx>={RELEASE}.")
    assert metadata.version("ovstage").startswith("0.3.")
