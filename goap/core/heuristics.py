"""The registry of heuristics: what `solve(heuristic=)` and `--heuristic` accept.

It holds only names, so that options are checked, and the command line starts, without loading the
planner. `planning/heuristics/registry.py` imports a class when a search needs it.
"""

HEURISTICS = {
    "patterns": "goap.planning.heuristics.pdb.heuristic:PatternDatabaseHeuristic",
    "lmcut": "goap.planning.heuristics.lmcut:LandmarkCut",
    "hmax": "goap.planning.heuristics.hmax:HMax",
    "blind": "goap.planning.heuristics.blind:Blind",
}


def heuristic_choices() -> tuple[str, ...]:
    """`auto` is no heuristic of its own: it shares the work between `lmcut` and `patterns`."""
    return "auto", *HEURISTICS
