"""Parses a YAML or JSON file, as its name says."""

from __future__ import annotations

from goap.io.documents.nodes import Node


def parse_document(text: str, file: str) -> Node:
    if file.lower().endswith(".json"):
        from goap.io.documents.json_nodes import parse_json

        return parse_json(text, file)
    from goap.io.documents.yaml_nodes import parse_yaml

    return parse_yaml(text, file)
