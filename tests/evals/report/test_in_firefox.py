"""What browsers differ in, in a real Firefox: Copy, Save, search and Back."""

import os
import shutil
import subprocess

import pytest
from marionette_driver import By, Wait
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette
from sample_logs import looping_run

from pairwatch.evals.dimensions import score
from pairwatch.evals.report import page

pytestmark = pytest.mark.slow

PROGRAM = "\n/* <é> & */\t\nint main(void) {}\n"
TOP = "return Math.round(arguments[0].getBoundingClientRect().top)"
IN_VIEW = """const top = document.querySelector(arguments[0])?.getBoundingClientRect().top;
return 0 < top && top < innerHeight"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("firefox")


@pytest.fixture(scope="module")
def firefox(folder):
    found = shutil.which("firefox-esr") or shutil.which("firefox")
    if not found and not os.environ.get("CI"):
        pytest.skip("Firefox is not installed")
    (folder / "user.js").write_text(f"""
        user_pref("marionette.port", 0);
        user_pref("services.settings.server", "data:,#remote-settings-dummy/v1");
        user_pref("browser.download.folderList", 2);
        user_pref("browser.download.dir", "{folder}");
        user_pref("browser.download.alwaysOpenPanel", false);
        user_pref("dom.events.testing.asyncClipboard", true);
    """)
    command = [found, "--headless", "--marionette", "--offline", "--profile", folder]
    # Only with this variable does it heed the setting that keeps it from Mozilla's servers.
    variables = os.environ | {"HOME": str(folder), "MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"}
    with subprocess.Popen(command, env=variables) as process:
        try:
            port = folder / "MarionetteActivePort"
            Wait(None, 120).until(lambda _: port.exists() and port.read_text())
            browser = Marionette(port=int(port.read_text()))
            browser.start_session()
            yield browser
            browser.delete_session()
        finally:
            process.terminate()


@pytest.fixture
def report(firefox, tmp_path, monkeypatch):
    monkeypatch.setattr(page, "MOST_SHOWN", 4)
    run, file = looping_run(), tmp_path / "report.html"
    run.events[1].files = {"program.c": PROGRAM}
    run.messages[79].content = "Then **free** the `list` again."
    file.write_text(page.render_report([page.Scored(run, score(run))]), encoding="utf-8")
    firefox.navigate(file.as_uri())
    return lambda selector: firefox.find_element(By.CSS_SELECTOR, selector)


def test_copy_and_save_keep_every_character(firefox, report, folder):
    report(".copy").click()
    Wait(firefox, 30).until(lambda _: report("[role=status]").text == "Copied.")
    pasted = "navigator.clipboard.readText().then(arguments[0])"
    assert firefox.execute_async_script(pasted) == PROGRAM
    report(".save").click()
    saved = folder / "program.c"
    Wait(firefox, 30).until(lambda _: saved.exists() and saved.read_bytes() == PROGRAM.encode())


def test_the_search_opens_a_fold_and_tab_goes_on_from_the_match(firefox, report):
    box, best = report("#search"), report(".best")
    box.click()
    firefox.execute_script("arguments[0].scrollIntoView()", [best])
    top = firefox.execute_script(TOP, [best])
    firefox.actions.sequence("key", "keys").send_keys("free the list").perform()
    Wait(firefox, 30).until(lambda _: report("header output").text == "1 match in 1 message")
    assert firefox.execute_script(TOP, [best]) == pytest.approx(top, abs=2)
    box.send_keys(Keys.ENTER)
    Wait(firefox, 30).until(lambda _: firefox.execute_script(IN_VIEW, ["#c1-m80"]))
    box.send_keys(Keys.TAB)
    assert firefox.get_active_element() == report("#c1-m80 .note a")


def test_back_returns_from_a_message_to_the_timeline(firefox, report):
    chart, mark = report(".chart"), report(".chart [href='#c1-m70/echo'] use")
    firefox.execute_script("arguments[0].scrollIntoView()", [chart])
    top = firefox.execute_script(TOP, [chart])
    firefox.actions.sequence("pointer", "mouse").click(mark).perform()
    Wait(firefox, 30).until(lambda _: firefox.execute_script(IN_VIEW, ["#c1-m70.chosen"]))
    firefox.go_back()
    Wait(firefox, 30).until(lambda _: abs(firefox.execute_script(TOP, [chart]) - top) <= 1)
