"""Drives Firefox through Selenium. Debian has no geckodriver, so this speaks Marionette, the
protocol that Firefox itself serves and that carries WebDriver's commands under other names."""

import itertools
import json
import os
import socket
import subprocess

from selenium import webdriver
from selenium.common import exceptions

from support.home import until

PREFERENCES = {
    "marionette.port": 0,
    # Its own services are never reached, as no name resolves.
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
}

COMMANDS = {
    "newSession": "NewSession",
    "get": "Navigate",
    "goBack": "Back",
    "refresh": "Refresh",
    "getCurrentUrl": "GetCurrentURL",
    "w3cExecuteScript": "ExecuteScript",
    "actions": "PerformActions",
    "setWindowRect": "SetWindowRect",
    "clickElement": "ElementClick",
    "sendKeysToElement": "ElementSendKeys",
    "getElementText": "GetElementText",
    "getElementRect": "GetElementRect",
    "getElementTagName": "GetElementTagName",
    "getElementAttribute": "GetElementAttribute",
    "getElementValueOfCssProperty": "GetElementCSSValue",
    "isElementSelected": "IsElementSelected",
    "isElementEnabled": "IsElementEnabled",
    "findChildElements": "FindElements",
}


class Marionette:
    """Stands where Selenium has its connection to a driver."""

    def __init__(self, port):
        self.connection = socket.create_connection(("127.0.0.1", port))
        self.replies = self.connection.makefile("rb")
        self.numbers = itertools.count()
        self.receive()

    def receive(self):
        length = b"".join(iter(lambda: self.replies.read(1) or b":", b":"))
        return json.loads(self.replies.read(int(length)))

    def execute(self, command, parameters):
        if command == "newSession":
            parameters = {}
        elif command == "findChildElements":
            parameters = {**parameters, "element": parameters["id"]}
        message = json.dumps([0, next(self.numbers), f"WebDriver:{COMMANDS[command]}", parameters])
        self.connection.sendall(f"{len(message)}:{message}".encode())
        _, _, error, result = self.receive()
        if error and error["error"] == "stale element reference":
            raise exceptions.StaleElementReferenceException(error["message"])
        if error:
            raise exceptions.WebDriverException(f"{error['error']}: {error['message']}")
        return result if isinstance(result, dict) and "value" in result else {"value": result}


class Firefox(webdriver.Remote):
    def __init__(self, folder):
        lines = [f"user_pref({json.dumps(k)}, {json.dumps(v)});" for k, v in PREFERENCES.items()]
        (folder / "user.js").write_text("\n".join(lines))
        self.process = subprocess.Popen(
            ["firefox-esr", "--headless", "--marionette", "--no-remote", "--profile", folder],
            env={**os.environ, "HOME": str(folder)},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        try:
            told = folder / "MarionetteActivePort"
            port = until(lambda: told.exists() and told.read_text(), "Firefox", seconds=120)
            super().__init__(Marionette(int(port)), options=webdriver.FirefoxOptions())
        except BaseException:
            self.quit()
            raise

    def quit(self):
        self.process.terminate()
        self.process.wait()
