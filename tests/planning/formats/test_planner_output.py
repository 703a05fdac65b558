"""Plans as other planners print them, with what they print around them."""

import pytest

import goap

PLAN = ["(pick a b)", "(drop a c)"]
FF = """
ff: parsing domain file
domain 'CRANE' defined
 ... done.

Cueing down from goal distance:    2 into depth [1]
                                   1            [1]

ff: found legal plan as follows

step    0: PICK A B
        1: DROP A C
{}

time spent:    0.00 seconds instantiating 18 easy, 0 hard action templates
               0.00 seconds total time
"""
LPG = """NUMERIC_THREATS_MODE: 0
; Command line: lpg -o d.pddl -f p.pddl -n 1
Searching ('.' = every 50 search steps):
 solution found:
Plan computed:
   Time: (ACTION) [action Duration; action Cost]
 0.0000: (pick a b) [D:1.00; C:1.00]
 1.0000: (drop a c) [D:1.00; C:1.00]

METRIC_VALUE = 2.00
Solution number: 1
Actions:         2
     Plan file:       x_1.SOL
"""
OPTIC = """Number of literals: 7
Looking for achievers for goal index 0, fact (on a c) with fID 3
 (drop a c)
b (1.000 | 0.000)(G)
; Plan found with metric 0.003
0.000: (pick a b)  [0.001]
0.001: (drop a b)  [0.001]
0.002: (pick a b)  [0.001]
0.003: (drop a c)  [0.001]

 * All goal deadlines now no later than 0.003
(G)(G)
b (1.000 | 0.000);;;; Solution Found
; States evaluated: 3
0.000: (pick a b)  [0.001]
0.001: (drop a c)  [0.001]
"""
ENHSP = """Domain parsed
h(I):2.0
 g(n)= 1.0 h(n)=1.0
Problem Solved

Found Plan:
0.0: (pick a b)
1.0: (drop a c)

Plan-Length:2
Metric (Search):2.0
"""
FAST_DOWNWARD = """[t=0.005334s, 10412 KB] g=2, 4 evaluated, 2 expanded
[t=0.005364s, 10412 KB] Solution found!
[t=0.005392s, 10412 KB] Actual search time: 0.000317s
pick a b (1)
drop a c (1)
[t=0.005422s, 10412 KB] Plan length: 2 step(s).
Solution found.
search exit code: 0
"""
MADAGASCAR = """Plan type: E-step
0 UNSAT (0 decisions 0 conflicts)
PLAN FOUND: 1 steps
STEP 0: pick(a,b) drop(a,c)
2 actions in the plan.
t val conflicts decisions
0 0 0 0
"""
CRANE = """
(define (domain crane) (:predicates (on ?x ?p) (holding ?x) (done))
  (:action pick :parameters (?x ?p) :precondition (on ?x ?p) :effect (holding ?x))
  (:action drop :parameters (?x ?p) :precondition (holding ?x) :effect (on ?x ?p)) {})
(define (problem move) (:domain crane) (:objects a b c) (:init (on a b)) (:goal {}))
"""
OUTPUTS = {
    "FF": FF.format(""),
    "FF's steps alone": "step    0: PICK A B\r\n        1: DROP A C\r\n",
    "REACH-GOAL": FF.format("        2: REACH-GOAL"),
    "Metric-FF": FF.format("     plan cost: 2.000000"),
    "LPG": LPG,
    "LPG's file": "; Version LPG-td-1.4\n\n0:   (PICK A B) [1]\n1:   (DROP A C) [1]\n",
    "LPG-td": "1.0005:   (DROP A C) [1.0000])\n0.0003:   (PICK A B) [1.0000])\n",
    "OPTIC": OPTIC,
    "ENHSP": ENHSP,
    "Fast Downward": FAST_DOWNWARD,
    "Madagascar": MADAGASCAR,
    "Madagascar's file": "STEP 0: pick(a,b)\nSTEP 1.0: drop(a,c)\n",
    "Madagascar's sequence": "0 : (pick a b)\n1 : (drop a c)\n",
}


@pytest.fixture
def file(tmp_path):
    def file(text, name="out"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return file


@pytest.mark.parametrize("planner", OUTPUTS)
def test_the_plan_is_found_and_valid(file, planner):
    plan = goap.load_plan(file(OUTPUTS[planner]))
    assert [str(step).lower() for step in plan] == PLAN
    assert goap.verify(goap.load(file(CRANE.format("", "(on a c)"), "t.pddl")), plan).cost == 2


def test_reach_goal_may_be_an_action_of_the_domain(file):
    problem = goap.load(file(CRANE.format("(:action reach-goal :effect (done))", "(done)"), "t"))
    assert goap.verify(problem, file(OUTPUTS["REACH-GOAL"])).cost == 3
    assert not goap.verify(problem, file(OUTPUTS["FF"])).valid


@pytest.mark.parametrize(
    "text",
    [
        "ff: parsing domain file\nff: goal can be simplified to TRUE. The empty plan solves it\n",
        "ff: found legal plan as follows\n\nstep \n\ntime spent:    0.00 seconds total time\n",
        "Problem Solved\n\nFound Plan:\n\nPlan-Length:0\n",
        "Plan computed:\n No action in solution.\nSolution number: 1\nActions:  0\n",
        "Solution found!\nActual search time: 0s\nPlan length: 0 step(s).\n",
    ],
)
def test_the_empty_plan_is_a_plan(file, text):
    assert goap.load_plan(file(text)) == goap.Plan([])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (FF.format("        DROP A B"), "out:13:9: expected a step"),
        (FF.format("") + "2: DROP A B", "out:17: .* looks like a step"),
        ("(pick a c)\n" + ENHSP, "out:1: .* looks like a step"),
        (LPG.replace("(drop a c)", "(drop a c"), "out:8:2: expected a step"),
        (OPTIC + "Warning: slow\n0.002: (pick a c)  [0.001]", "out:18: .* looks like a step"),
        (FAST_DOWNWARD.replace("drop a c (1)", "drop a c"), "out:5:1: expected a step"),
        (FAST_DOWNWARD.replace("drop a c (1)", "drop a c (?)"), "counts 2 .* but 1"),
        (MADAGASCAR.replace("STEP 0: pick(a,b) drop(a,c)", ""), "give the file that it wrote"),
        ("Here is my plan:\n(pick a b)", "out:1:1: expected a step"),
        ("(pick a b))", "out:1:11: expected a step"),
        ("; Version LPG-td-1.4\n\nno solution", "out:3: not a plan: .* 'no solution'"),
        ("ff: goal can be simplified to FALSE. No plan will solve it", "not a plan"),
        ("Actions: 2\n     Plan file:       x_1.SOL Restart", "wrote it to 'x_1.SOL'"),
    ],
    ids=lambda text: text[-25:],
)
def test_no_line_that_might_be_a_step_is_passed_over(file, text, words):
    with pytest.raises(goap.InputError, match=words):
        goap.load_plan(file(text))
