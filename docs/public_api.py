"""A Griffe extension that keeps off the API page what is internal but has no underscore."""

import griffe

INTERNAL = {"amendment", "figures", "row", "scheduled", "tables"}
ONLY = {"Problem": {"name", "description", "notes"}, "Shop": {"name", "notes"}}
BUILT_BY_USERS = {
    *("Action", "Budget", "Builder", "Model", "Plan", "Planner"),
    *("Runner", "ScriptedModel", "ShopBuilder", "Step", "Worker"),
}
"""The other classes come only out of calls, so their constructors are not public."""


def is_public(name):
    return not name.startswith("_") and name not in INTERNAL


class PublicApi(griffe.Extension):
    """Removes internal members, constructors and parameters from what Griffe has read."""

    def on_package(self, *, pkg, **_):
        # Not `on_class`, which comes before a dataclass has been given its constructor.
        for module in pkg.modules.values():
            if not module.is_alias:
                self.on_package(pkg=module)
        for kind in pkg.classes.values():
            if not kind.is_alias:
                self._trim(kind)

    def _trim(self, kind):
        for name, member in list(kind.members.items()):
            if name == "__init__" and kind.name in BUILT_BY_USERS:
                shown = [parameter for parameter in member.parameters if is_public(parameter.name)]
                member.parameters = griffe.Parameters(*shown)
            elif not is_public(name) or name not in ONLY.get(kind.name, {name}):
                del kind.members[name]
            elif member.is_attribute:
                # Such as `field(compare=False)`, which says nothing to a user.
                member.value = None
