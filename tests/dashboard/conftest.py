import pytest

from support.browser import Tab, start_chromium


@pytest.fixture(scope="session")
def chromium(tmp_path_factory):
    """One browser for all the tests, as starting it takes longer than any of them."""
    driver = start_chromium(tmp_path_factory.mktemp("chromium"))
    yield driver
    driver.quit()


@pytest.fixture
def tab(chromium, home):
    """A tab that is signed in to this test's daemon. A script error or a breach of the content
    security policy fails the test."""
    tab = Tab(chromium, home.json("ui")["url"])
    yield tab
    complaints = tab.complaints()
    tab.close()
    assert complaints == []
