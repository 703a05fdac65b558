"""A pydantic class as the output of an open step."""

from __future__ import annotations

import json
from collections.abc import Mapping
from enum import Enum
from typing import Any, Literal, get_origin

from pydantic import BaseModel, PydanticUserError, RootModel

from goap.core.errors import InputError
from goap.core.frozen import FrozenDict
from goap.io.documents.nodes import Node, describe
from goap.planning.formats.domain.scope import Scope
from goap.planning.model.expressions import Read
from goap.planning.model.open_steps import TEXT, Field
from goap.planning.model.problem import BOOL, INT, NUMBER, is_object_type


def read_class(
    node: Node, sets: Mapping[str, Read], scope: Scope
) -> tuple[type[BaseModel], str, FrozenDict[str, Field]]:
    """With its JSON Schema, and the fields that `sets` and `adds` can use."""
    shape: Any = getattr(node, "function", None)
    if not (isinstance(shape, type) and issubclass(shape, BaseModel)) or issubclass(
        shape, RootModel
    ):
        reason = f"'output' must be a mapping or a pydantic class with fields, not {describe(node)}"
        raise InputError(reason, node.place)
    try:
        schema = json.dumps(shape.model_json_schema(), sort_keys=True)
    except PydanticUserError as error:
        cause = error.message.partition("\n")[0]
        raise InputError(f"no model can give a {shape.__name__}: {cause}", node.place) from None
    fields = {}
    for own_name, info in shape.model_fields.items():
        name, kind = info.alias or own_name, _kind(info.annotation)
        wanted = scope.vocabulary.signatures[sets[name].name].type if name in sets else kind
        if kind is None and name in sets:
            reason = f"{name!r} must be a bool, an int, a float or text, and never None, to be set"
            raise InputError(reason, sets[name].place)
        if kind is not None and wanted is not None:
            fits = (kind, wanted) == (INT, NUMBER) or (kind == TEXT and is_object_type(wanted))
            fields[name] = Field(wanted if fits else kind)
    return shape, schema, FrozenDict(fields)


def _kind(annotation: Any) -> str | None:
    is_an_enum = isinstance(annotation, type) and issubclass(annotation, Enum)
    if annotation is str or is_an_enum or get_origin(annotation) is Literal:
        return TEXT
    if list in (annotation, get_origin(annotation)):
        return f"[{TEXT}]"
    return next(
        (kind for it, kind in [(bool, BOOL), (int, INT), (float, NUMBER)] if annotation is it), None
    )
