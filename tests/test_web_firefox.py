"""The main paths of the board in Firefox."""

import shutil

import pytest
from land_support import hand_in
from support import eventually
from web_support import serving

from gitbeads import Tracker

pytestmark = pytest.mark.slow
#: Nothing but loopback is reached: all else goes to a proxy that is not there.
_OFFLINE = {
    "network.proxy.type": 1,
    "network.proxy.socks": "127.0.0.1",
    "network.proxy.socks_port": 9,
}


@pytest.fixture
def firefox(tmp_path):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if program is None:
        pytest.skip("firefox is not on PATH")
    from marionette_driver.marionette import Marionette

    browser = Marionette(
        bin=program,
        headless=True,
        port=0,
        prefs=_OFFLINE,
        gecko_log=str(tmp_path / "log"),
        workspace=str(tmp_path),
    )
    browser.start_session()
    yield browser
    browser.quit(in_app=False, clean=True)


def test_the_main_paths(repo, firefox):
    def find(selector):
        return eventually(lambda: firefox.find_elements("css selector", selector))[0]

    def texts(selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
        return firefox.execute_script(script, [selector])

    def press(selector):
        find(f"{selector}:not([aria-disabled])").click()

    repo.commit()
    repo.add("x-1")
    repo.add("x-2", blocked_by="x-1")
    Tracker(repo.path, actor="agent").ask("x-1", "Which?", blocking=True)
    with serving(repo) as site:
        firefox.navigate(site.url + "inbox")
        find("textarea").send_keys("That ")
        firefox.refresh()
        find("textarea").send_keys("one")
        press(".reply .primary")
        eventually(lambda: texts("#inbox h2") == ["Nothing waits for you"])
        assert repo.api.get("x-1").data["requests"][0]["outcome"] == "That one"

        firefox.navigate(site.url)
        find("[data-pane=ready] .card").send_keys("\ue008\ue014")  # Shift and the right arrow
        eventually(lambda: texts("[data-pane=in_progress] .card .id") == ["x-1"])
        find("#new").click()
        find("#editor [name=title]").send_keys("Typed\ue007")
        eventually(lambda: texts("[data-pane=ready] .title") == ["Typed"])

        firefox.navigate(site.url + "graph")
        assert len(texts("#picture .node")) == 3

        hand_in(
            repo, "x-3", {"a.py": "def f(): pass\n", "z.lock": "1\n"}, push=False, approve=False
        )
        firefox.navigate(site.url + "review?id=x-3")
        eventually(lambda: texts(".lines .k") == ["def", "pass"])
        find("#path-1").click()
        eventually(lambda: texts("#file-1 .add") == ["1"])
        find("#main").send_keys("a")
        find("[value=approve]:focus").send_keys("\ue007")
        find("#outcome")
        press(".toast:first-child [data-key=u]")
        find("#verdict > .reply textarea").send_keys("Too short\ue009\ue007")  # Ctrl and Enter
        eventually(lambda: texts("#verdict .problem") == ["Choose Reject or Approve."])
        press("[value=reject]")
        eventually(lambda: "Rejected" in "".join(texts("#outcome")))
        firefox.navigate(site.url + "landing")
        assert texts("#sent-back .subject .id") == ["x-3"]

    repo.beads("web", "--export", "public")
    firefox.navigate((repo.path / "public/list.html").as_uri())
    find("[name=q]").send_keys("x-2")
    eventually(lambda: texts(".card .id") == ["x-2"])
    find(".card").click()
    eventually(lambda: texts("h1") == ["Title of x-2"])
