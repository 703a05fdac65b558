"""Exit codes, and the one place where errors become messages."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from enum import IntEnum
from typing import NoReturn

import typer

from goap.cli.display import print_error, print_json
from goap.execution.errors import StoreError
from goap.model.errors import NOWHERE, GoapError, InputError, InternalError, Place
from goap.model.result import Stats


class Exit(IntEnum):
    OK = 0
    NO = 1
    BAD_INPUT = 2
    LIMIT = 3
    WAITING = 4
    BUG = 70
    """Python's own code for a crash is 1, which here would claim a proof."""


@contextmanager
def reporting_errors(as_json: bool = False) -> Iterator[None]:
    try:
        yield
        sys.stdout.flush()
    except typer.Exit:
        raise
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python would complain again when it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise typer.Exit(141) from None
    except InputError as error:
        _fail(Exit.BAD_INPUT, str(error), as_json, error.place)
    except StoreError as error:
        _fail(Exit.BAD_INPUT, str(error), as_json)
    except KeyboardInterrupt:
        _fail(Exit.LIMIT, "interrupted", as_json)
    except MemoryError:
        _fail(Exit.LIMIT, "out of memory", as_json)
    except Exception as error:
        if isinstance(error, InternalError) or not isinstance(error, GoapError):
            import traceback

            traceback.print_exc()
        _fail(Exit.BUG, str(error), as_json)


def _fail(code: Exit, message: str, as_json: bool, place: Place = NOWHERE) -> NoReturn:
    print_error(message)
    if as_json:
        print_failure_json("unknown" if code is Exit.LIMIT else "error", message, place)
    raise typer.Exit(code)


def print_failure_json(status: str, message: str, place: Place = NOWHERE) -> None:
    """It has every field that `plan` or `verify` prints, so one reader serves all outcomes."""
    stats = dict.fromkeys(field.name for field in fields(Stats))
    of_plan = {"cost": None, "lower_bound": None, "verified": False, "steps": (), "stats": stats}
    of_verify = {"valid": False, "problem_changed": False, "failure": None}
    print_json(
        {"status": status, "explanation": message, "place": place.to_dict()} | of_plan | of_verify
    )
