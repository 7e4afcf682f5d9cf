"""The live page, in headless Chromium."""

import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select
from served import BRIEF, eventually


class Page:
    def __init__(self, driver):
        self.driver = driver

    def find(self, selector):
        return eventually(lambda: self.driver.find_elements(By.CSS_SELECTOR, selector))[0]

    def click(self, selector):
        self.find(selector)
        self.driver.execute_script("document.querySelector(arguments[0]).click()", selector)

    def fill(self, name, text):
        self.find(f"[name={name}]").clear()
        self.find(f"[name={name}]").send_keys(text)

    def shows(self, selector, text):
        script = """const found = document.querySelector(arguments[0]);
                    return found?.checkVisibility() ? found.textContent : "";"""
        return eventually(lambda: text in self.driver.execute_script(script, selector))

    def lines(self, chart):
        """How many points each line of a chart has."""
        script = "return Chart.getChart(arguments[0]).data.datasets.map((line) => line.data.length)"
        return self.driver.execute_script(script, self.find(f"canvas[aria-label='{chart}']"))

    def open_report(self):
        self.shows("#report", "report")
        self.driver.get(self.find("#report").get_attribute("href"))

    def complaints(self):
        return [entry["message"] for entry in self.driver.get_log("browser") if entry["level"] == "SEVERE"]


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    # No name resolves, so the page must work offline.
    offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    for flag in [
        "--headless",
        "--no-sandbox",
        "--disable-gpu",
        "--disable-dev-shm-usage",
        "--window-size=1400,900",
        offline,
    ]:
        options.add_argument(flag)
    with webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options) as driver:
        yield driver


@pytest.fixture
def page(browser):
    browser.get("about:blank")
    browser.get_log("browser")
    return Page(browser)


def test_start_watch_cancel_and_overlay(page, serve):
    server = serve(token="a+b/c=")
    earlier = server.run({"scenario": "mixed", "policy": "rehash", "duration": "300ms"})["id"]
    page.driver.get(f"{server.url}/#token=a+b/c=")
    page.shows("#title", "mixed · rehash")
    page.shows("#tables", "Category attach")
    assert "token" not in page.driver.current_url

    page.fill("duration", "10 parsecs")
    page.click("#start")
    page.shows("#order-error", "parsecs")
    assert ["400" in complaint for complaint in page.complaints()] == [True]

    Select(page.find("[name=policy]")).select_by_visible_text("slow-grow")
    page.fill("duration", "10m")
    page.click("#start")
    page.shows("#title", "mixed · slow-grow")
    page.shows("#state", "running")
    for chart in [
        "Send latency",
        "Sends per second",
        "Cache misses per second",
        "Cache memory",
        "Changes per second",
    ]:
        eventually(lambda name=chart: min(page.lines(name), default=0) > 3)
    page.shows("#violations strong", "0")
    # A run that is cancelled while it warms up has no rate to compare.
    (running,) = {run["id"] for run in server.get("/v1/runs").json["runs"]} - {earlier}
    eventually(
        lambda: any(
            sample["phase"] == "measuring" and sample["sends"]
            for sample in server.get(f"/v1/runs/{running}/timeline").json["samples"][:-1]
        )
    )
    page.click("#cancel")
    page.shows("#state", "cancelled")

    page.click(f"li[data-id='{earlier}'] .compare")
    page.shows("#overlay-title", "rehash")
    page.shows("#throughput .overlay", "×")
    assert len(page.lines("Sends per second")) == 2
    page.driver.refresh()
    page.shows("#overlay-title", "rehash")
    page.click(f"li[data-id='{earlier}'] .open")
    page.shows("#state", "passed")
    assert page.complaints() == []


def test_names_stay_text(page, server, tmp_path):
    name = "<img src=x id=markup>"
    server.run(BRIEF, scenario={"name": name})
    page.driver.get(server.url)
    page.shows("#title", name)
    page.shows("#runs", name)

    (tmp_path / "<b id=markup>.log").write_text("- <i><hr> <i><hr> speak\n")
    page.find("[name=upload]").send_keys(str(tmp_path / "<b id=markup>.log"))
    page.shows("[name=workload]", "<b id=markup>")
    page.fill("duration", BRIEF["duration"])
    page.click("#start")
    page.shows("#tables", "<i><hr>")
    assert page.driver.find_elements(By.CSS_SELECTOR, "#markup, hr") == []
    assert page.complaints() == []


def test_asks_for_the_token_and_shows_a_comparison(page, serve):
    server = serve(token="sesame")
    order = {"workloads": [{"scenario": "plparse"}], "options": {"counts_only": True}}
    server.call("POST", "/v1/comparisons", order, status=202)
    page.driver.get(server.url)
    page.shows("#sign-in", "token")
    page.fill("token", "sesame\n")
    page.shows("#tables", "slow-grow")
    server.stop()
    page.shows("#trouble", "cannot be reached")


def test_a_comparison_from_the_form_to_its_report(page, serve):
    server = serve(token="sesame")
    page.driver.get(f"{server.url}/#token=sesame")
    for box in page.find("#compared fieldset").find_elements(By.TAG_NAME, "input")[2:]:
        page.click(f"[name=policies][value='{box.get_attribute('value')}']")
    Select(page.find("[name=workload]")).select_by_visible_text("hot")
    page.fill("budget", "soon")
    page.click("#compare")
    page.shows("#comparison-error", "soon")
    assert ["400" in complaint for complaint in page.complaints()] == [True]
    page.fill("budget", "1s")
    page.click("#compare")
    eventually(lambda: page.find("#state").text in ("passed", "undecided"))
    (record,) = server.get("/v1/runs").json["runs"]
    options = record["request"]["options"]
    assert (record["request"]["workloads"], options["budget"], len(options["policies"])) == (["hot"], "1s", 2)
    (answer,) = record["answer"]
    page.shows("#answer", answer["text"])
    page.shows(".ratios li", options["policies"][1])

    page.open_report()
    page.driver.switch_to.frame(page.find("iframe[srcdoc]"))
    page.shows(".answer", answer["text"])
    eventually(lambda: page.driver.execute_script("return Object.keys(window.Chart?.instances ?? {}).length"))
    assert page.driver.execute_script("return origin") == "null", "so it cannot read the token"
    assert page.complaints() == []


def test_what_was_not_done_as_asked_or_is_undecided_says_so(page, server):
    server.run({"scenario": {"threads": [{"rate": 500_000_000}]}, "duration": "50ms"})
    page.driver.get(server.url)
    page.shows("#limitations", "Missed send rate")
    page.driver.get("about:blank")
    order = {"workloads": [{"scenario": "hot"}], "options": {"budget": "1ms"}}
    server.call("POST", "/v1/comparisons", order, status=202)
    page.driver.get(server.url)
    page.shows("#state", "undecided")


def test_a_page_that_joins_late_shows_the_intervals_so_far(page, server):
    name = "<img src=x id=markup>"
    run = server.start_comparison([{"name": name}], blocks=10_000)
    eventually(lambda: server.metric("impel_comparison_ratio_low"))
    page.driver.get(server.url)
    page.shows(".ratios h3", name)
    page.shows(".ratios .words", "% to ")
    page.shows("#answer-so-far", "So far")
    interval = "return document.querySelector('.interval').style.cssText"
    earlier = page.driver.execute_script(interval)
    eventually(lambda: page.driver.execute_script(interval) != earlier)
    assert page.driver.find_elements(By.CSS_SELECTOR, "#markup, #answer, #report:not([hidden])") == []
    server.call("DELETE", f"/v1/runs/{run}")
    page.shows("#state", "cancelled")
    assert page.driver.find_elements(By.CSS_SELECTOR, ".ratios") == [], "as on a page that is opened after it"
    assert page.complaints() == []


def test_a_comparison_of_the_first_release_links_to_its_report(page, serve, source, tmp_path):
    shutil.copytree(source / "tests/fixtures/data-dir-1-comparison", tmp_path / "data")
    server = serve()
    text = server.get("/v1/runs").json["runs"][0]["answer"][-1]["text"]
    page.driver.get(server.url)
    page.shows("#answer", text)
    page.open_report()
    page.shows(".answer", text)
    assert page.driver.execute_script("return Object.keys(Chart.instances).length") > 0
    assert page.complaints() == []


def test_a_watched_programs_page(page, watch):
    name = "<img/src=x>"
    locked = os.environ | {"IMPEL_TOKEN": "sesame"}
    watched = watch(f"send {name} 300 pause send Later 500 pause", "--listen", "127.0.0.1:0", env=locked)
    watched.await_pause()
    page.driver.get(watched.url)
    page.shows("#sign-in", "needs the token")
    page.driver.get_log("browser")
    page.fill("token", "sesame\n")
    page.shows("#title", "watched_program")
    page.shows("#misses", "300")
    page.shows("#tables section:first-child td", name)

    watched.resume()
    page.shows("#misses", "800")
    page.shows("#tables section:last-child", "Later")
    eventually(lambda: any(page.lines("Cache misses per second")))
    assert page.lines("Miss latency by percentile")[0] > 0
    assert [complaint for complaint in page.complaints() if "401" not in complaint] == []

    assert watched.finish() == (0, "")
    page.shows("#state", "ended")
    page.shows("#misses", "800")


def test_a_profiled_programs_page_shows_its_sends(page, watch):
    watched = watch("busy", "--listen", "127.0.0.1:0", verb="profile")
    page.driver.get(watched.url)
    page.shows("#hottest", "-[")
    eventually(lambda: any(page.lines("Sends per second")) and any(page.lines("Send latency by percentile")))
    assert page.complaints() == []


def test_a_ramp_is_started_drawn_and_reported(page, server):
    page.driver.get(server.url)
    page.shows("[name=role]", "attach")
    page.click("#ramp-order summary")
    page.fill("ramp_budget", "2s")
    page.click("#start-ramp")
    page.shows("#ramp-answer", "The answer")
    steps = server.read(server.get("/v1/runs").json["runs"][0]["id"])["result"]["rows"][0]["steps"]
    assert page.lines("The load that was achieved") == [sum(step["achieved"] > 0 for step in steps)]
    page.open_report()
    assert page.lines("The load that was achieved") == [len(steps)]
    assert page.complaints() == []


def test_a_profiles_page_is_searched_and_sorted(page, impel, tmp_path):
    sends = [f"- Class{n} Class{n} <b>m{n}" for n in range(1, 31) for _ in range(n)]
    (tmp_path / "sends.log").write_text("\n".join(sends))
    impel("report", tmp_path / "sends.log", "--html", tmp_path / "profile.html")
    page.driver.get((tmp_path / "profile.html").as_uri())

    def shown():
        return [cell.text for cell in page.driver.find_elements(By.CSS_SELECTOR, "tr:not([hidden]) td.name")]

    assert (len(shown()), shown()[0]) == (15, "-[Class30 <b>m30]")
    page.click("th button")
    page.click("th button")
    assert shown()[0] == "-[Class1 <b>m1]"
    page.find("#search").send_keys("class2 m25")
    assert shown() == ["-[Class25 <b>m25]"] and page.complaints() == []
