"""Exit codes, and the one place where errors become messages."""

from __future__ import annotations

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum
from typing import NoReturn, TypeAlias

from goap.api.documents import QUESTIONS
from goap.cli.display import print_error, print_json
from goap.core.errors import NOWHERE, GoapError, InputError, InternalError, ModelError, Place
from goap.core.result import Stats
from goap.execution.errors import BusyError, StoreError

Fields: TypeAlias = dict[str, object]


class Exit(IntEnum):
    """The command's exit codes."""

    OK = 0
    NO = 1
    BAD_INPUT = 2
    LIMIT = 3
    WAITING = 4
    BUG = 70
    """Python's own code for a crash is 1, which here would claim a proof."""


BY_STATUS = {"optimal": Exit.OK, "feasible": Exit.OK, "unsolvable": Exit.NO, "unknown": Exit.LIMIT}


@contextmanager
def reporting_errors(as_json: bool = False, fields: Fields | None = None) -> Iterator[None]:
    """`fields` are those of the command's JSON, empty, so that one reader serves all outcomes."""

    def fail(code: Exit, message: str, place: Place = NOWHERE) -> NoReturn:
        print_error(message)
        if as_json:
            status = "unknown" if code is Exit.LIMIT and fields is None else "error"
            print_json(failure_json(status, message, place, fields))
        raise SystemExit(code)

    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has gone, as `head` does.
        _discard_output()
        raise SystemExit(141) from None
    except InputError as error:
        fail(Exit.BAD_INPUT, str(error), error.place)
    except ModelError as error:
        fail(Exit.LIMIT if error.is_limit else Exit.BAD_INPUT, str(error))
    except StoreError as error:
        fail(Exit.LIMIT if isinstance(error, BusyError) else Exit.BAD_INPUT, str(error))
    except KeyboardInterrupt:
        fail(Exit.LIMIT, "interrupted")
    except MemoryError:
        fail(Exit.LIMIT, "out of memory")
    except Exception as error:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            _discard_output()
            fail(Exit.BAD_INPUT, f"cannot write the output: {os.strerror(error.errno).lower()}")
        if isinstance(error, InternalError) or not isinstance(error, GoapError):
            import traceback

            traceback.print_exc()
        fail(Exit.BUG, str(error))


def _discard_output() -> None:
    """Or Python would try to write it, and complain, again when it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def failure_json(
    status: str, message: str, place: Place = NOWHERE, fields: Fields | None = None
) -> Fields:
    """By default it has every field that `plan` or `verify` prints."""
    if fields is None:
        fields = {"cost": None, "lower_bound": None, "verified": False, "steps": (), "missed": ()}
        fields |= dict.fromkeys(QUESTIONS)
        fields |= {"stats": dict.fromkeys(Stats.__dataclass_fields__)}
        fields |= {"valid": False, "problem_changed": False, "failure": None, "assumptions": ()}
    return {"status": status, "explanation": message, "place": place.to_dict(), **fields}
