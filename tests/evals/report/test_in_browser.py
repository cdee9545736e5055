"""The report in a real Chromium, offline."""

import os
import re
import shutil
from itertools import combinations

import pytest
from playwright.sync_api import expect, sync_playwright
from sample_logs import ADVICE, RIGHT, looping_run, recorded_run, result
from small_project import LIBRARY, fenced, pair, run, write

from pairwatch.evals.dimensions import score
from pairwatch.evals.report.page import Scored, render_report
from pairwatch.tools.c import CheckResult, TestResult
from pairwatch.tools.health import Finding
from pairwatch.tools.transcripts import Transcript, read_transcript
from pairwatch.tools.transcripts.events import (
    Attempt,
    Comparison,
    Dispute,
    Intervention,
    Judgement,
    Message,
    Observation,
)
from pairwatch.tools.workspace.diff import readable_diff
from pairwatch.tools.workspace.workspace import Workspace

pytestmark = pytest.mark.slow
expect.set_options(timeout=20_000)

PHONE = {"viewport": {"width": 375, "height": 667}, "has_touch": True, "is_mobile": True}
on_both_screens = pytest.mark.parametrize("show", [{}, PHONE], ids=["desk", "phone"], indirect=True)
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
def show(browser, tmp_path, request):
    """Opens a report, and afterwards checks that it asked for no other file and logged no error."""
    faults, file = [], tmp_path / "report.html"
    clipboard = ["clipboard-read", "clipboard-write"]
    page = browser.new_page(offline=True, permissions=clipboard, **getattr(request, "param", {}))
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
    reply = f"<think>{HOSTILE}\n</think>\n{HOSTILE}\n```{HOSTILE}\n{HOSTILE}\n```\n```c\n{HOSTILE}"
    test = TestResult(name=HOSTILE, verdict="passed", evidence={"message": HOSTILE})
    remarks = {"feedback": HOSTILE, "warnings": [HOSTILE], "notes": [HOSTILE]}
    passed = CheckResult(status="passed", tests=[test] * 4, **remarks)
    dispute = Dispute(input=HOSTILE, expected=HOSTILE, printed=HOSTILE)
    finding = Finding(kind="drift", role=HOSTILE, at=5, until=5, evidence=HOSTILE)
    call = {"name": HOSTILE, "args": {HOSTILE: HOSTILE}, "id": "1"}
    run.events += [
        *(Message(number=n, role=HOSTILE, content=reply, tool_calls=[call]) for n in range(5, 25)),
        Message(number=25, role=HOSTILE, content=HOSTILE, tool_call_id="1"),
        Attempt(
            at=5,
            files={"program.c": HOSTILE},
            result=passed,
            fixes=[HOSTILE],
            suspects=[{"line": 1, "code": HOSTILE}],
        ),
        Attempt(
            at=15,
            files={HOSTILE: HOSTILE},
            diff=readable_diff(Workspace({}), Workspace({HOSTILE: HOSTILE.encode()})),
            result=passed,
            suggestion=HOSTILE,
        ),
        Comparison(at=5, references=1, agreeing=0, inputs=1, dispute=dispute),
        Observation(at=5, findings=[finding]),
        Judgement(at=5, verdict=HOSTILE, reason=HOSTILE),
        Intervention(at=5, action="reprompt", role=HOSTILE, cause=HOSTILE, advice=HOSTILE),
    ]
    return run


def middle_of(mark):
    mark.scroll_into_view_if_needed()
    box = mark.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_hostile_text_stays_text_everywhere(show):
    page = show(hostile_run(), recorded_run(0), title=HOSTILE, provenance={HOSTILE: {1: HOSTILE}})
    page.evaluate("document.querySelectorAll('details').forEach((box) => box.open = true)")
    expect(page.locator("#c1-m15")).to_contain_text(HOSTILE)
    expect(page.locator("#c1-m5 .body").nth(1)).to_contain_text(HOSTILE)
    expect(page.locator("h1")).to_have_text(HOSTILE)
    expect(page.locator("#c1 .chart [href$=drift] title")).to_contain_text("<script>")
    assert page.locator("img, a:not([href^='#'])").count() == 0
    assert page.locator("script:not([type])").count() == 1
    assert page.evaluate("window.harmed") is None


@pytest.fixture
def folded(monkeypatch):
    monkeypatch.setattr("pairwatch.evals.report.page.MOST_SHOWN", 4)
    return looping_run()


@pytest.fixture(scope="module")
def mended(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    calls = ['CALL read {"symbol": "twice"}', f'CALL grep {{"pattern": "{"twice|" * 40}half"}}']
    fix = fenced("int twice(int n) {\n    return 2 * n;\n}\n")
    context = pair(*calls, fix, designer_words=0)
    out = run(write(folder / "library", LIBRARY), context, out=folder / "runs")
    return read_transcript(out["run_dir"])


def study(name="{}"):
    pairs = [(name.format(d), name.format(p)) for d in ("big", "tiny") for p in ("x", "y")]
    return [recorded_run(0, n, designer=d, programmer=p) for d, p in pairs for n in (1, 3)]


def top_of(element):
    return pytest.approx(element.bounding_box()["y"], abs=2)


def test_the_middle_of_a_bar_leads_to_its_message_and_back_to_the_bar(show):
    page = show(recorded_run(0, 1, 1, 1, 3, echo_at=(4, 6, 8)))
    middle = middle_of(page.locator(".chart [href$=echo]"))
    place = top_of(page.locator(".chart"))
    page.mouse.click(*middle)
    expect(page.locator("#c1-m4.chosen")).to_be_in_viewport()
    expect(page.locator("#c1-m3 .diff .added")).to_contain_text("return 0 * 1;")
    page.go_back()
    expect(page.locator(".chart")).to_be_in_viewport()
    assert page.locator(".chart").bounding_box()["y"] == place


@pytest.mark.parametrize("show", [PHONE], ids=["phone"], indirect=True)
def test_a_finger_beside_a_mark_picks_it_and_its_evidence_comes_into_view(show):
    long = recorded_run(*[1] * 12)
    for message in long.messages:
        message.content += "\n\nMore." * 80
    for at in (9, 11):
        found = Finding(kind="drift", role="programmer", at=at, until=at, evidence=f"Off at {at}.")
        long.events += [Observation(at=at, findings=[found])]
    page = show(long)
    for at, slip in ((9, -9), (11, 9)):
        x, y = middle_of(page.locator(f".chart [href='#c1-m{at}/drift']"))
        page.touchscreen.tap(x + slip, y + 15)
        expect(page.locator(".chosen").get_by_text(f"Off at {at}.")).to_be_in_viewport(ratio=1)


def test_the_timeline_is_one_stop_for_tab_and_the_arrows_go_along_it(show):
    page = show(recorded_run(0, 1, 3, echo_at=(4,)))
    page.locator(".tiles a").focus()
    for key in ("Tab", "ArrowRight", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#c1-m4")).to_be_focused()
    page.go_back()
    expect(page.locator(".chart [href$=echo]")).to_be_focused()
    page.keyboard.press("Tab")
    expect(page.locator("#c1-findings a")).to_be_focused()


def test_a_folded_message_has_its_finding_and_back_returns_to_the_link(show, folded):
    page = show(folded)
    link = page.locator("#c1-findings a[href='#c1-m70/echo']")
    link.focus()
    place = top_of(link)
    page.keyboard.press("Enter")
    expect(page.locator(".fold #c1-m70")).to_be_focused()
    expect(page.locator("#c1-m70 .note").last).to_have_text("echo Odd.")
    page.go_back()
    expect(link).to_be_focused()
    assert link.bounding_box()["y"] == place
    page.go_forward()
    expect(page.locator("#c1-m70")).to_be_in_viewport()


@on_both_screens
def test_the_search_crosses_markdown_keeps_the_page_still_and_hands_on_to_tab(show, folded):
    folded.messages[1].content = folded.messages[79].content = "Then **free** the `list` again."
    page = show(folded)
    status, place = page.locator("header output"), page.locator("#c1-best")
    page.get_by_role("searchbox").focus()
    place.evaluate("(card) => card.scrollIntoView()")
    top = top_of(place)
    for words in ("then free the list ag", "**free** the `list`"):
        page.keyboard.press("Control+a")
        page.keyboard.type(words)
        expect(status).to_have_text("2 matches in 2 messages")
        assert place.bounding_box()["y"] == top
    page.keyboard.press("Shift+Enter")
    expect(page.locator(".fold #c1-m80")).to_be_in_viewport()
    page.keyboard.press("Tab")
    expect(page.locator("#c1-m80 .note a")).to_be_focused()


def test_the_search_counts_and_opens_what_is_folded(show, folded):
    page = show(folded, recorded_run(3))
    box, status = page.get_by_role("searchbox"), page.locator("header output")
    marked = "[...CSS.highlights.get('current')].join()"
    page.keyboard.press("Tab")
    page.keyboard.type("(zebra) AND")
    expect(status).to_have_text("2 matches in 1 message")
    for key, at, text in [("Enter", 1, "(zebra)\nand"), ("Shift+Enter", 2, "(Zebra) and")]:
        page.keyboard.press(key)
        expect(status).to_have_text(f"Match {at} of 2")
        assert page.evaluate(marked) == text
    expect(page.locator(".fold #c1-m70")).to_be_in_viewport()
    box.fill("int main(void)")  # Coloured, so spread over several elements.
    expect(status).to_have_text("2 matches in 2 messages")
    page.get_by_label("Previous match").click()
    expect(page.locator("#c2-m1")).to_be_in_viewport()
    assert page.evaluate(marked) == "int main(void)"
    box.fill("giraffe")
    expect(status).to_have_text("No matches")


def test_the_best_program_has_its_remarks_and_is_taken_by_mouse_or_keyboard(show):
    run, program = recorded_run(3), f"\n/* <é> & */\t\n{RIGHT}"
    warned = result(3).model_copy(update={"warnings": ("line 4: unused variable 'c'",)})
    dispute = Dispute(input="1 1", expected="2", printed="0")
    run.events[1] = Attempt(at=1, files=program and {"program.c": program}, result=warned)
    run.events.insert(3, Comparison(at=1, references=2, agreeing=0, inputs=9, dispute=dispute))
    page = show(run)
    for place in (".best", "#c1-m1"):
        expect(page.locator(place).get_by_text("unused variable")).to_be_visible()
    for place in (".best", "#c1-m2"):
        expect(page.locator(place)).to_contain_text("agrees with 0 of 2 references")
        expect(page.locator(place)).to_contain_text('in doubt On the input "1 1"')
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_text("Copied.")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == program
    page.keyboard.press("Tab")
    with page.expect_download() as saved:
        page.keyboard.press("Enter")
    assert saved.value.suggested_filename == "program.c"
    assert saved.value.path().read_text(encoding="utf-8") == program


def test_a_project_is_shown_by_file_and_a_call_with_its_result(show):
    project = recorded_run(3)
    project.events[1].diff = readable_diff(
        Workspace({"a.c": b"1\n"}), Workspace({"a.c": b"2\n", "b.h": b"3\n4\n"})
    )
    calls = [{"name": "read", "args": {"path": name}, "id": name} for name in ("one", "two", "six")]
    agent = Transcript(
        events=[
            Message(number=1, role="assistant", content="", tool_calls=calls),
            Message(number=2, role="tool", content="No such file", tool_call_id="two", failed=True),
            Message(number=3, role="tool", content="Hello", tool_call_id="one"),
        ]
    )
    page = show(project, agent)
    expect(page.locator(".best .file summary")).to_have_text(
        ["a.c 1 line added, 1 removed", "b.h 2 lines added, 0 removed"]
    )
    expect(page.locator("#c2-m1 .call")).to_contain_text(
        ["one Result, message 3 Hello", "two Result, message 2 No such", "no result"]
    )
    expect(page.locator(".call summary")).to_have_text(
        ["read one 1 line", "read two failed", "read six no result"]
    )


@on_both_screens
def test_a_project_shows_its_command_what_was_mended_and_each_call_on_a_line(show, mended):
    page = show(mended)
    expect(page.locator(".command")).to_have_text("make check")
    expect(page.get_by_text("1 of 3 tests failed, and 1 was mended.")).to_be_visible()
    expect(page.locator(".failure summary")).to_have_text(["mended twice(4) == 8"])
    expect(page.locator("#c1-start")).to_contain_text("not ok 3 - twice(4) == 8")
    expect(page.locator(".best .tag")).to_contain_text(["2: passed", "twice(4) == 8: mended"])
    looks = page.locator(".message:has(.call)")
    assert [each.bounding_box()["height"] < 55 for each in looks.all()] == [True, True]
    looks.first.locator("summary").click()
    expect(looks.first.get_by_text("return n + 1;")).to_be_visible()
    expect(page.locator(".time")).to_contain_text(
        re.compile(r"Writing replies: .*Testing: \d", re.S)
    )
    assert len(page.content().encode()) < 300_000


def test_ten_thousand_messages_make_a_small_page_and_each_can_be_reached(show):
    run = recorded_run(1)
    run.events += [
        Message(number=n, role=("designer", "programmer")[n % 2], content=ADVICE)
        for n in range(3, 10_001)
    ]
    page = show(run)
    assert page.locator("*").count() < 2000
    page.locator(".fold summary").click()
    expect(page.locator(".fold .message")).to_have_count(40)
    page.get_by_role("button", name="Later messages").click()
    expect(page.locator("#c1-m47")).to_be_in_viewport()
    page.evaluate("location.hash = 'c1-m7777'")
    expect(page.locator("#c1-m7777")).to_be_in_viewport()


def test_a_study_draws_its_charts_and_its_links_work_every_time(show):
    page = show(*study())
    expect(page.locator(".chart:visible")).to_have_count(4)
    expect(page.locator(".side-by-side td").first).to_have_text("1 of 2")
    expect(page.get_by_text("The data cannot separate any two")).to_be_visible()
    for target in ("#results", "#results", "#c2", "#c2", "#c2-m3", "#c2-m3"):
        page.evaluate("document.querySelector('#c2').open = false; scrollTo(0, 0)")
        page.locator(f"a[href='{target}']").first.click()
        expect(page.locator(target)).to_be_in_viewport()
        assert page.locator("#c2").evaluate("(run) => run.open") == (target != "#results")
    expect(page.locator(".chart:visible")).to_have_count(5)


CUT_OFF = """() => [...document.querySelectorAll("td, th, li, .chart, .chart text, header *")]
  .filter((each) => {
    const own = each.getBoundingClientRect();
    const room = (each.closest(".chart") ?? document.body).getBoundingClientRect();
    return own.width && (own.left < room.left - 1 || own.right > room.right + 1);
  }).map((each) => each.textContent)"""
TICKS = """(chart) => [...chart.querySelectorAll("text")]
  .map((each) => each.getBoundingClientRect().toJSON())"""


def test_on_a_phone_in_the_dark_nothing_is_cut_off_overlaps_or_fades(show):
    page = show(recorded_run(*[0, 1] * 7, echo_at=(4, 6)), *study("a-long-name-of-model-{}:1.7b"))
    page.set_viewport_size({"width": 375, "height": 667})
    page.emulate_media(color_scheme="dark")
    page.locator("#c1 > summary").click()
    expect(page.locator("#c1 .chart [href$=echo]")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    assert page.evaluate(CUT_OFF) == []
    for chart in page.locator(".chart:visible").all():
        for a, b in combinations(chart.evaluate(TICKS), 2):
            beside = a["right"] <= b["left"] or b["right"] <= a["left"]
            assert beside or a["bottom"] <= b["top"] + 1 or b["bottom"] <= a["top"] + 1
    light = "rgb(227, 231, 237)"
    expect(page.locator("body")).to_have_css("color", light)
    expect(page.locator("#c1 .chart text").first).to_have_css("fill", light)
    expect(page.locator(".best .k").first).not_to_have_css("color", light)
