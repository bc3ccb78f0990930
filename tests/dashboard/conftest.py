import pytest

from support.browser import FirefoxTab, Tab, start_chromium
from support.firefox import Firefox


@pytest.fixture(scope="session")
def chromium(tmp_path_factory):
    """One browser for all the tests, as starting it takes longer than any of them."""
    driver = start_chromium(tmp_path_factory.mktemp("chromium"))
    yield driver
    driver.quit()


@pytest.fixture(scope="session")
def firefox(tmp_path_factory):
    driver = Firefox(tmp_path_factory.mktemp("firefox"))
    yield driver
    driver.quit()


@pytest.fixture
def tab(request, home):
    """A tab that is signed in to this test's daemon. A script error or a breach of the content
    security policy fails the test."""
    browser = getattr(request, "param", "chromium")
    kind = {"chromium": Tab, "firefox": FirefoxTab}[browser]
    tab = kind(request.getfixturevalue(browser), home.json("ui")["url"])
    yield tab
    complaints = tab.complaints()
    tab.close()
    assert complaints == []
