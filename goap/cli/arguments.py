"""The arguments and options that several commands share."""

from typing import Annotated, Any

import typer

DomainFile = Annotated[
    str, typer.Argument(metavar="FILE", help="A domain file, or a shop.", show_default=False)
]
ProblemFile = Annotated[
    str | None,
    typer.Argument(metavar="[FILE]", help="A problem file for that domain.", show_default=False),
]
Goal = Annotated[
    list[str] | None,
    typer.Option(metavar="EXPR", help="A goal to use in place of the file's; may be repeated."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]


def _for_models(name: str, metavar: str | None, text: str, **more: Any) -> Any:
    return typer.Option(name, metavar=metavar, help=text, rich_help_panel="Language model", **more)


Ask = Annotated[str | None, _for_models("--ask", "TEXT", "The goal, and further rules, in words.")]
ModelName = Annotated[
    str | None, _for_models("--model", "NAME", "As litellm names it.", show_default="GOAP_MODEL")
]
ApiBase = Annotated[
    str | None, _for_models("--api-base", "URL", "Its server.", show_default="GOAP_API_BASE")
]
Cache = Annotated[
    str | None, _for_models("--cache", "FOLDER", "Keeps understood requests.", envvar="GOAP_CACHE")
]
Bridging = Annotated[
    bool, _for_models("--bridge", None, "Have it propose steps for what no action provides.")
]
SaveActions = Annotated[
    str | None, _for_models("--save-actions", "FILE.yaml", "With --bridge: write those steps.")
]
