def shown(panel):
    controls = panel.choices | panel.switches
    return {name for name, control in controls.items() if control.isVisibleTo(panel)}


def test_each_method_shows_its_own_options_and_remembers_them(opened):
    panel, session = opened.space.options, opened.session
    assert shown(panel) == {"scale", "missing", "method", "reduce", "solver", "refine"}
    panel.switches["refine"].click()
    opened.settle()
    first = opened.result.fit
    panel.choices["method"].choose("bisection")
    panel.choices["effort"].choose(2)
    opened.settle()
    assert shown(panel) == {"scale", "missing", "method", "criterion", "effort"}
    panel.choices["method"].choose("convex")
    opened.settle()
    assert not panel.switches["refine"].isChecked() and opened.result.fit is first
    assert session.settings.spec("bisection").effort == 2


def test_a_width_goes_with_the_units_that_it_was_in(opened):
    panel, session = opened.space.options, opened.session
    session.set_width(0.05)
    panel.choices["missing"].choose("impute")
    assert session.value("s") == 0.05
    panel.choices["scale"].choose("robust")
    assert session.value("s") is None
    opened.settle()
