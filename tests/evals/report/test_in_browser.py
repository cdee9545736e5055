"""The report in a real Chromium, offline."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from sample_logs import ADVICE, recorded_run

from pairwatch.evals.dimensions import score
from pairwatch.evals.report.page import Scored, render_report
from pairwatch.tools.c import CheckResult, TestResult
from pairwatch.tools.health import Finding
from pairwatch.tools.transcripts.events import (
    Attempt,
    Intervention,
    Judgement,
    Message,
    Observation,
)

pytestmark = pytest.mark.slow
expect.set_options(timeout=30_000)

HOSTILE = (
    "</script></pre></title>\"'><script>window.harmed=1</script><img src=x.png "
    'onerror="window.harmed=1"><a href="x.html">link</a> [link](javascript:harmed=1) '
    "![image](x.png) {{ 7*7 }} <!--"
)


@pytest.fixture(scope="module")
def browser():
    found = next(filter(None, map(shutil.which, ("chromium", "google-chrome"))), None)
    if not found and not os.environ.get("CI"):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report, and afterwards checks that it asked for no other file and logged no error."""
    faults, file = [], tmp_path / "report.html"
    page = browser.new_page(offline=True)
    page.on("pageerror", faults.append)
    page.on("console", lambda entry: entry.type == "error" and faults.append(entry.text))
    page.on("request", lambda asked: asked.url == file.as_uri() or faults.append(asked.url))

    def open_report(*transcripts, **about):
        scored = [Scored(transcript, score(transcript)) for transcript in transcripts]
        file.write_text(render_report(scored, **about), encoding="utf-8")
        page.goto(file.as_uri())
        return page

    yield open_report
    page.close()
    assert faults == []


def hostile_run():
    run = recorded_run(1, 3, designer=HOSTILE, programmer=HOSTILE)
    run.header.task = run.header.task_name = run.header.protocol = run.events[-1].reason = HOSTILE
    reply = f"<think>{HOSTILE}</think>{HOSTILE}\n```{HOSTILE}\n{HOSTILE}\n```\n```c\n{HOSTILE}"
    test = TestResult(name=HOSTILE, verdict="passed", detail=HOSTILE)
    result = CheckResult(status="passed", tests=[test] * 4, feedback=HOSTILE)
    finding = Finding(kind="drift", role=HOSTILE, at=5, until=5, evidence=HOSTILE)
    call = {"name": HOSTILE, "args": {HOSTILE: HOSTILE}, "id": "1"}
    run.events += [
        *(Message(number=n, role=HOSTILE, content=reply, tool_calls=[call]) for n in range(5, 25)),
        Attempt(at=5, program=HOSTILE, result=result, fixes=[HOSTILE]),
        Observation(at=5, findings=[finding]),
        Judgement(at=5, verdict=HOSTILE, reason=HOSTILE),
        Intervention(at=5, action="reprompt", role=HOSTILE, cause=HOSTILE, advice=HOSTILE),
    ]
    return run


def point_at(page, selector):
    """Move the mouse to a mark of a chart, and return where that is."""
    mark = page.locator(selector).first
    mark.scroll_into_view_if_needed()
    box = mark.bounding_box()
    centre = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(*centre)
    expect(page.locator(".hovertext")).to_have_count(1)
    return centre


def test_hostile_text_stays_text_everywhere(show):
    page = show(hostile_run(), recorded_run(0), title=HOSTILE, provenance={HOSTILE: {1: HOSTILE}})
    page.evaluate("document.querySelectorAll('details').forEach((box) => box.open = true)")
    expect(page.locator("#c1-m15")).to_contain_text(HOSTILE)
    expect(page.locator("#c1-m5 .body").nth(1)).to_contain_text(HOSTILE)
    expect(page.locator("h1")).to_have_text(HOSTILE)
    point_at(page, "#c1 .subplot.xy .point")
    expect(page.locator(".hovertext")).to_contain_text("<script>")
    assert page.locator("img, svg a, a:not([href^='#'])").count() == 0
    assert page.locator("script:not([type])").count() == 2
    assert page.evaluate("window.harmed") is None


def test_a_finding_on_the_timeline_leads_to_its_message(show):
    page = show(recorded_run(0, 1, 1, 3, echo_at=(4, 6)))
    page.mouse.click(*point_at(page, ".subplot.xy .point"))
    expect(page.locator("#c1-m4.chosen")).to_be_in_viewport()
    expect(page.locator("#c1-m3 .diff .added")).to_contain_text("return 0 * 1;")
    keyword = page.locator(".best .k").first
    expect(keyword).not_to_have_css("color", "rgb(28, 36, 48)")


def test_ten_thousand_messages_make_a_small_page_and_each_can_be_reached(show):
    run = recorded_run(1)
    run.events += [
        Message(number=n, role=("designer", "programmer")[n % 2], content=ADVICE * 20)
        for n in range(3, 10_001)
    ]
    page = show(run)
    assert page.locator("*").count() < 2000
    page.locator(".fold summary").click()
    expect(page.locator(".fold .message")).to_have_count(40)
    page.get_by_text("Later messages").click()
    expect(page.locator("#c1-m47")).to_be_in_viewport()
    page.evaluate("location.hash = 'c1-m7777'")
    expect(page.locator("#c1-m7777")).to_be_in_viewport()


def test_a_study_draws_its_charts_and_links_to_its_runs(show):
    page = show(*(recorded_run(0, n, designer=d) for d in ("big", "tiny") for n in (1, 3)))
    expect(page.locator(".js-plotly-plot")).to_have_count(5)
    expect(page.locator(".heatmap-label").first).to_have_text("1 of 2")
    expect(page.get_by_text("The data cannot separate any two")).to_be_visible()
    page.locator("a[href='#c2-m3']").first.click()
    expect(page.locator("#c2-m3")).to_be_in_viewport()
    expect(page.locator(".js-plotly-plot")).to_have_count(6)
