"""The live page, in headless Chromium."""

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
        "Sends a second",
        "Cache misses a second",
        "Cache memory",
        "Changes a second",
    ]:
        eventually(lambda name=chart: min(page.lines(name), default=0) > 3)
    page.shows("#violations strong", "0")
    page.click("#cancel")
    page.shows("#state", "cancelled")

    page.click(f"li[data-id='{earlier}'] .compare")
    page.shows("#overlay-title", "rehash")
    page.shows("#throughput .overlay", "×")
    assert len(page.lines("Sends a second")) == 2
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
