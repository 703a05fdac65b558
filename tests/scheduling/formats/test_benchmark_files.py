import pytest

import goap

PROJECT = """\
************************************************************************
PRECEDENCE RELATIONS:
jobnr.    #modes  #successors   successors
   1        1          2           2   3
   2        1          1           4
   3        1          1           4
   4        1          0
************************************************************************
REQUESTS/DURATIONS:
jobnr. mode duration  R 1  R 2
------------------------------------------------------------------------
  1      1     0       0    0
  2      1     3       2    1
  3      1     4       2    0
  4      1     0       0    0
************************************************************************
RESOURCEAVAILABILITIES:
  R 1  R 2
    3    1
************************************************************************
"""


@pytest.fixture
def load(tmp_path):
    def load(name, text):
        (tmp_path / name).write_text(text)
        return goap.load(tmp_path / name)

    return load


@pytest.mark.parametrize(
    ("name", "text", "cost", "step"),
    [
        ("ft.jss", "# two jobs\n2 2\n0 3 1 2\n1 1\n", 5, (1, 2, 1, 3, 5)),
        ("no-suffix", "2 2\r\n0 3 1 2\r\n\r\n1 1", 5, (1, 2, 1, 3, 5)),
        ("mk.fjs", "2 2 1.5\n1 1 1 5\n2 2 1 1 2 3 1 2 4\n", 6, (2, 2, 2, 1, 5)),
        ("j.sm", PROJECT, 7, (1, 4, None, 7, 7)),
    ],
)
def test_jobs_and_steps_count_from_1_and_machines_keep_their_numbers(load, name, text, cost, step):
    result = goap.solve(load(name, text))
    steps = result.to_dict()["steps"]
    assert result.cost == cost
    assert step in [tuple(s[f] for f in ("job", "step", "machine", "start", "end")) for s in steps]


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("a.jss", "2 2\n0 3 1 2\n", "a.jss:1: this line announces 2 jobs"),
        ("a.jss", "1 2\n0 3 1\n", "a.jss:2: the line ends where a duration"),
        ("a.jss", "1 2\n0 3 7 2\n", "a.jss:2:5: expected a machine"),
        ("a.fjs", "1 2\n1 1 1 5 9\n", "goes on past its end"),
        ("a.sm", PROJECT.replace("2        1    ", "2        3    "), "several modes"),
        ("a.sm", PROJECT.replace("  R 1  R 2\n    3", "  R 1  N 1\n    3"), "only renewable"),
        ("a.sm", PROJECT.replace("1          0", "1          1  1"), "in a circle"),
    ],
    ids=lambda value: value[:20],
)
def test_a_broken_file_names_its_line(load, name, text, words):
    with pytest.raises(goap.InputError, match=words):
        load(name, text)
