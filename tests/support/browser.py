"""Drives a browser as a user of the dashboard would."""

import os
import shutil

from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

from support.chromium import chromium_flags
from support.home import until

DESKTOP = (1280, 900)
PHONE = (375, 720)

# An element that says just the text comes before one that only holds it.
FIND = """
const [selector, text] = arguments;
const all = [...document.querySelectorAll(selector)];
const fitting = all.filter((e) => e.textContent.includes(text));
return fitting.find((e) => e.textContent.trim() === text) ?? fitting[0];
"""


def start_chromium(folder):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in chromium_flags(folder / "profile"):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    service = Service(shutil.which("chromedriver"), env={**os.environ, "HOME": str(folder)})
    return webdriver.Chrome(service=service, options=options)


class Tab:
    def __init__(self, driver, link):
        self.driver = driver
        self.origin = link.partition("/#")[0]
        self.resize(*DESKTOP)
        driver.get(link)
        self.see("Live", ".live")

    def close(self):
        """A later daemon may get the same port, and must find nothing stored."""
        storage = {"origin": self.origin, "storageTypes": "local_storage"}
        self.driver.get("about:blank")
        self.driver.execute_cdp_cmd("Storage.clearDataForOrigin", storage)
        self.driver.get_log("browser")

    def resize(self, width, height):
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)

    def open(self, path):
        self.driver.get(f"{self.origin}/#{path}")

    def path(self):
        return self.driver.current_url.partition("#")[2]

    def script(self, source, *arguments):
        return self.driver.execute_script(source, *arguments)

    def texts(self, selector):
        source = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
        return self.script(source, selector)

    def wait(self, condition, what):
        try:
            return until(condition, what)
        except AssertionError as error:
            shown = self.script("return document.body.innerText")[:3000]
            raise AssertionError(f"{error}. The page shows:\n{shown}") from None

    def see(self, text, selector="main"):
        """Waits for an element that holds the text, and returns it."""
        return self.wait(lambda: self.script(FIND, selector, text), f"{text!r} in {selector}")

    def see_all(self, selector, texts):
        self.wait(lambda: self.texts(selector) == texts, f"{selector} to be {texts}")

    def click(self, text, selector="a, button"):
        def clicked():
            try:
                return (
                    self.see(text, f":is({selector}):not([aria-disabled], [data-settling])").click()
                    is None
                )
            except StaleElementReferenceException:
                return False

        self.wait(clicked, f"a click on {text!r}")

    def fill(self, name, text):
        field = self.see("", f"[name='{name}']")
        field.send_keys(Keys.CONTROL, "a")
        field.send_keys(Keys.DELETE, text)

    def choose(self, selector, text):
        Select(self.see(text, selector)).select_by_visible_text(text)

    def press(self, *keys):
        webdriver.ActionChains(self.driver).send_keys(*keys).perform()

    def problems(self):
        """What is wrong with each marked field, by its name."""
        return self.script(
            """return Object.fromEntries([...document.querySelectorAll("[aria-invalid=true]")].map(
                 (e) => [e.name, e.closest(".field").querySelector(".problem").textContent]))"""
        )

    def complaints(self):
        """The console's errors, but for refused requests, which the page shows itself."""
        return [e["message"] for e in self.driver.get_log("browser") if e["source"] != "network"]


class FirefoxTab(Tab):
    """Firefox shows WebDriver no console, so the page notes its own errors."""

    NOTE_ERRORS = """
    window.errors ??= [];
    for (const type of ["error", "unhandledrejection", "securitypolicyviolation"]) {
      addEventListener(type, (e) => window.errors.push(`${e.message ?? e.reason ?? type}`));
    }"""

    def __init__(self, driver, link):
        super().__init__(driver, link)
        self.script(self.NOTE_ERRORS)

    def close(self):
        self.script("localStorage.clear()")
        self.driver.get("about:blank")

    def resize(self, width, height):
        self.driver.set_window_size(width, height)

    def complaints(self):
        return self.script("return window.errors ?? []")
