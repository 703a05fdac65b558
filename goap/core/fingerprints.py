"""Fingerprints of a problem's meaning, which saved plans and runs carry.

They must keep matching their problem in every later release, so each canonical form is a stored
format: a new feature adds to it only in problems that use that feature. Comments, descriptions,
file names and the order of declarations are left out.
"""

import json


def fingerprint(canonical: object) -> str:
    import hashlib

    text = json.dumps(canonical, sort_keys=True, separators=(",", ":"))
    return "sha256:" + hashlib.sha256(text.encode()).hexdigest()
