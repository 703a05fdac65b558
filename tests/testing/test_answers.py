"""`goap check` and `goap test` go through what a run could find out."""

import goap
import goap.testing


def returns(*, can_scrap=True, can_unpack=True):
    builder = goap.Builder("returns").unknown("is_damaged")
    builder.action("label", pre="not inspected", effect="labelled")
    builder.action("inspect", effect="inspected", sets="is_damaged")
    builder.action("restock", pre="labelled and not is_damaged", effect="settled")
    if can_scrap:
        pre = "is_damaged" if can_unpack else "is_damaged and not labelled"
        builder.action("scrap", pre=pre, effect="settled", cost=9)
    return builder.goal("settled")


def test_a_domain_with_a_plan_for_each_answer_is_clean():
    findings = goap.check(returns().build())
    assert (list(findings), findings.undecided) == ([], ())
    assert [it.status for it in goap.testing.run(returns().build()).outcomes] == ["proved"]


def test_an_answer_that_leaves_no_plan_is_reported_also_if_earlier_steps_are_to_blame():
    for builder in returns(can_scrap=False), returns(can_unpack=False):
        (finding,) = goap.check(builder.build())
        assert finding.rule == "no-plan-after-answer"
        assert "if (inspect) finds that is_damaged is true, there is no plan" in finding.message
        assert goap.testing.run(builder.build()).outcomes[0].status == "failed"


def test_a_property_is_about_the_true_value_even_if_no_step_sees_it():
    builder = (
        returns().action("donate", effect="given").property("safe", "not (given and is_damaged)")
    )
    builder.property("sound", only="(restock)", after="(inspect)")
    builder.scenario("damaged", init={"is_damaged": True}, cost=10, forbidden=["(scrap)"])
    scenario, _, safe, sound = goap.testing.run(builder.build()).outcomes
    assert (scenario.status, safe.status, sound.status) == ("passed", "failed", "proved")
    assert (safe.trace.init, [step.action for step in safe.trace]) == (
        {"is_damaged": True},
        ["donate"],
    )


def test_a_handlers_output_must_fit_what_it_sets():
    def handlers(answer):
        plain = dict.fromkeys(["label", "restock", "scrap"], lambda: None)
        return lambda: plain | {"inspect": goap.handler(check=lambda: True)(lambda: answer)}

    for answer, status in (True, "sampled"), (False, "sampled"), ("yes", "failed"):
        report = goap.testing.run(returns().build(), handlers=handlers(answer), time_limit=2)
        assert report.outcomes[-1].status == status


def test_a_look_up_that_no_plan_needs_is_reported():
    actions = [
        goap.Action("look", sets="amount"),
        goap.Action("pay", pre="amount < 9", effect="ok"),
    ]
    problem = goap.define(state={"amount": 0}, goal="ok", actions=actions)
    assert [(it.rule, it.subject) for it in goap.check(problem)] == [("never-asked", "look")]


def test_a_step_that_need_not_wait_for_a_search_is_reported():
    def rules(pre):
        builder = goap.Builder("users").type("user").state("active[user]", "bool")
        builder.state("listed", "bool").state("dropped", "bool").goal("listed and dropped")
        builder.action("list", effect="listed", adds="user")
        builder.action("drop", pre=pre, effect="dropped")
        builder.constraint("safe", "not dropped or not any(active[u] for u in user)")
        return [finding.rule for finding in goap.check(builder.build())]

    assert (rules(()), rules("listed")) == (["judged-before-search"], [])
