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
JOB_SHOP = """\
Nb of jobs, Nb of Machines, Time seed, Machine seed, Upper bound, Lower bound
  3  2 840612802 398197754 9 9
Times
 3 2
 1 1
 2 4
Machines
 1 2
 2 1
 1 2
"""
FLOW_SHOP = """\
number of jobs, number of machines, initial seed, upper bound and lower bound :
  3  2 873654221 9 9
processing times :
 3 1 4
2 5 1
"""
PATTERSON = "4 2\n3 1\n\n0 0 0 2 2 3\n3 2 1 1 4\n4 2 0 1\n  4\n0 0 0 0\n"
MODES = (
    PROJECT[: PROJECT.index("REQUESTS")].replace("1          1  ", "2          1  ")
    + """\
REQUESTS/DURATIONS:
jobnr. mode duration  R 1  N 1
------------------------------------------------------------------------
  1      1     0       0    0
  2      1     1       4    0
         2     5       3    2
  3      1     2       1    6
         2     4       1    1
  4      1     0       0    0
************************************************************************
RESOURCEAVAILABILITIES:
  R 1  N 1
    3    {}
"""
)
LAGS = """\
2\t1\t0\t0
0\t1\t2\t1\t2\t[0]\t[0]
1\t1\t2\t2\t3\t[1]\t[3]
2\t1\t2\t1\t3\t[-3]\t[4]
3\t1\t0
0\t1\t0\t0
1\t1\t3\t2
2\t1\t4\t2
3\t1\t0\t0
3
"""
LAGS_AND_MODES = """\
1 1 1 0
0 1 1 1 [1 1]
1 2 1 2 [2 5]
2 1 0
0 1 0 0 0
1 1 2 1 9
  2 5 1 1
2 1 0 0 0
1 8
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
        ("bounds.jss", "2 2 5 5\n0 3 1 2\n1 1\n", 5, (1, 2, 1, 3, 5)),
        ("mk.fjs", "2 2 1.5\n1 1 1 5\n2 2 1 1 2 3 1 2 4\n", 6, (2, 2, 2, 1, 5)),
        ("j.sm", PROJECT, 7, (1, 4, None, 7, 7)),
        ("ta.txt", JOB_SHOP, 8, (1, 2, 2, 6, 8)),
        ("ta", "3 2\n3 2\n1 1\n2 4\n1 2\n2 1\n1 2\n", 8, (1, 2, 2, 6, 8)),
        ("flow.txt", FLOW_SHOP, 9, (2, 2, 2, 1, 6)),
        ("pasted.txt", FLOW_SHOP.replace(" ", "\xa0"), 9, (2, 2, 2, 1, 6)),
        ("flow", "3 2\n3 1 4\n2 5 1\n", 9, (2, 2, 2, 1, 6)),
        ("square", "2 2\n9 1\n1 9\n", 11, (2, 2, 2, 1, 10)),
        ("pat.rcp", PATTERSON, 7, (1, 4, None, 7, 7)),
        ("psp.SCH", LAGS, 7, (1, 2, None, 3, 7)),
        ("mm.sch", LAGS_AND_MODES, 6, (1, 1, "mode 2", 1, 6)),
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
        ("a.txt", "4 2\n0 3 1 2\n1 5 0 7\n", "a.txt:1: this line announces 4 jobs"),
        ("a.fjs", "1 2\n1 1 1 5 9\n", "goes on past its end"),
        ("a.sm", PROJECT.replace("2        1    ", "2        3    "), "6 modes have 4 durations"),
        ("a.sm", PROJECT.replace("  R 1  R 2\n    3", "  R 1  D 1\n    3"), "doubly constr"),
        ("a.txt", JOB_SHOP.replace("Times", "processing times :"), "a.txt:3: .* open shops"),
        ("a.txt", JOB_SHOP.replace("2 1\n", "2 2\n"), "a.txt:9: this job visits a machine twice"),
        ("a.txt", FLOW_SHOP.replace("2 5 1\n", ""), "a.txt:2: by this line, 2 lines should"),
        ("a.rcp", PATTERSON.replace("3 2 1 1 4", "3 2 1 1 9"), "a.rcp:5:9: expected a successor"),
        ("a.rcp", PATTERSON + "7\n", "a.rcp:9: the line goes on past its end"),
        ("a.sch", LAGS.replace("[4]", "[4 4]"), "a.sch:4: expected ] after"),
        ("a.sch", LAGS[:40], "too few lines"),
        ("a.sch", LAGS_AND_MODES.replace("[2 5]", "[2 9]"), "a.sch:3: .* depends on the modes"),
        ("a.mm", MODES.format(9).replace("3    2\n", "4    2\n"), "each mode of this activity"),
        ("a.sm", PROJECT.replace("1          0", "1          1  1"), "in a circle"),
    ],
    ids=lambda value: value[:20],
)
def test_a_broken_file_names_its_line(load, name, text, words):
    with pytest.raises(goap.InputError, match=words):
        load(name, text)


@pytest.mark.parametrize(("supply", "cost", "mode"), [(8, 7, "mode 1"), (7, 9, "mode 2")])
def test_a_non_renewable_resource_limits_the_modes(load, tmp_path, supply, cost, mode):
    shop = load("j.mm", MODES.format(supply))
    result = goap.solve(shop)
    machines = {row["step"]: row["machine"] for row in result.rows()}
    assert (result.status, result.cost, machines[2], machines[3]) == (
        "optimal",
        cost,
        "mode 2",
        mode,
    )
    goap.save_plan(shop, result, tmp_path / "out.csv")
    assert goap.verify(shop, goap.load_plan(tmp_path / "out.csv")).cost == cost
    assert not goap.verify(load("less.mm", MODES.format(2)), goap.load_plan(tmp_path / "out.csv"))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("j.mm", MODES.format(2)),
        ("j.mm", MODES.format(0)),
        ("maximum.sch", LAGS.replace("[-3]", "[-2]")),
        ("deadline.sch", LAGS.replace("3\t1\t0\n", "3\t1\t1\t0\t[-6]\n")),
    ],
)
def test_a_project_with_no_schedule(load, name, text):
    assert goap.solve(load(name, text)).status == "unsolvable"


def test_notes_say_what_is_not_as_taillard_has_it(load):
    several, passing = load("tai3_2.txt", FLOW_SHOP * 10).notes
    assert "first of the file's 10 instances" in several
    assert "free to pass each other" in passing
