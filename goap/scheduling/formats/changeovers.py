"""The `changeovers` table, and what each machine is set up for at first."""

from __future__ import annotations

from goap.core.limits import MAX_UNITS
from goap.core.spelling import slip_of
from goap.scheduling.formats.cells import CellReader, Names
from goap.scheduling.formats.records import Record, Tables
from goap.scheduling.formats.resources import ANY, Resources
from goap.scheduling.formats.routings import Routings
from goap.scheduling.model.shop import Changeover, Resource, Shop


def read_changeovers(
    records: list[Record], reader: CellReader, resources: Resources, routings: Routings
) -> tuple[Changeover, ...]:
    """A machine's own row wins over that of a group which it is in."""
    own: dict[tuple[str | None, ...], Changeover] = {}
    of_groups: dict[tuple[str | None, ...], Changeover] = {}
    for record in records:
        name = None if record.text("machine") == ANY else resources.names.require(record, "machine")
        before, after = (
            None if record.text(column) == ANY else _set_up(record, column, routings)
            for column in ("from", "to")
        )
        families = sum(map(routings.is_only_a_family, (before, after)))
        for machine in [None] if name is None else resources.members(name):
            crew, *others = resources.crews(record, machine)
            minutes = reader.minutes(record, "minutes")
            rule = Changeover(machine, before, after, minutes, crew, tuple(others), families)
            if (own if machine == name else of_groups).setdefault(rule[:3], rule) != rule:
                raise record.error("minutes", "an earlier row gives this changeover differently")
            if machine and resources.by_name[machine].batch_size:
                _require_families(record, rule, routings)
    return tuple((of_groups | own).values())


def with_set_ups(
    tables: Tables, resources: Resources, routings: Routings, has_changeovers: bool
) -> dict[str, Resource]:
    by_name = dict(resources.by_name)
    for record in tables.get("resources", []):
        if "set_up_for" in record:
            name, product = record.text("resource"), _set_up(record, "set_up_for", routings)
            by_name[name] = by_name[name]._replace(set_up_for=product)
    for name, families in routings.families_by_machine().items() if has_changeovers else ():
        by_name[name] = by_name[name]._replace(families=tuple(sorted(families.items())))
    return by_name


def check_changeover_machines(
    shop: Shop, tables: Tables, reader: CellReader, resources: Resources
) -> None:
    machines = shop.changeover_machines
    for record in [*tables["routings"], *tables.get("changeovers", [])] if machines else ():
        for wanted, _ in reader.crew(record, resources.names):
            for name in machines.intersection(resources.members(wanted)):
                raise record.error("crew", f"{name} has changeovers, so it cannot be a crew")
    for record in tables.get("resources", []):
        name = record.text("resource")
        if name in machines and shop.resources[name].capacity > MAX_UNITS:
            reason = f"a machine with changeovers may have a capacity of at most {MAX_UNITS}"
            raise record.error("capacity", reason)


def _set_up(record: Record, column: str, routings: Routings) -> str:
    """A product or a family. It may be one that is no longer made, but no slip for one that is."""
    text = record.text(column)
    names: Names
    for names in routings.products, routings.families:
        if found := names.find(text):
            return found
    for names in routings.products, routings.families:
        if meant := slip_of(text, names.known):
            raise record.error(column, f"unknown {names.kind} {text!r}; did you mean {meant!r}?")
    return text


def _require_families(record: Record, rule: Changeover, routings: Routings) -> None:
    families = routings.families_by_machine().get(str(rule.machine), {})
    for column, name in ("from", rule.before), ("to", rule.after):
        if name and families.get(name, name) != name:
            reason = f"a cycle of {rule.machine} may mix products, so its changeovers go by family"
            raise record.error(column, f"{reason}; write {families[name]!r} for {name!r}")
