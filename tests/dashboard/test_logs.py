import json

from samples import PASS, apply, finished, gate, in_both_browsers

LOG_BYTES = "return document.querySelector('.log').textContent.length"
LOG_SCROLL = "return document.querySelector('.log').scrollTop"
NUMBERED = """
return [...document.querySelectorAll(".log > div")].map(
  (line) => [Number(line.firstChild.dataset.number), line.textContent]);
"""
SELECT_ALL = """
getSelection().selectAllChildren(document.querySelector(".log"));
return String(getSelection());
"""
COLOURS = """
const {color, backgroundColor} = arguments[0].style;
return [color, backgroundColor];
"""
KEEP_WHAT_LEAVES = """
navigator.clipboard.writeText = async (text) => (window.copied = text);
URL.createObjectURL = (file) => (file.text().then((text) => (window.saved = text)), "#");
HTMLAnchorElement.prototype.click = () => {};
"""


def test_a_log_follows_in_colour(home, tab):
    # Both a colour's code and a character are cut in two by the wait.
    script = rf"""
        printf 'plain \033[1;31mred\033[0m\n10%%\r90%%\r\033[m\n'
        printf '\033]0;title\007\033[3'; {gate("one")}
        printf '2mgr\303'; {gate("two")}
        printf '\274n\033[0m\033[K\n\033[37;42mok\033[0m\n' >&2"""
    apply(home, "job", {"run": script})
    tab.open(f"/runs/{home.detach('job')}")
    red = tab.see("red", ".log span span")
    assert red.value_of_css_property("color") == "rgba(255, 128, 135, 1)"
    assert red.value_of_css_property("font-weight") == "700"
    home.write("one", "")
    tab.see("gr", ".log")
    home.write("two", "")
    tab.see_all(".log", ["plain red\n90%\ngrün\nok\n"])
    ink, paper = tab.script(COLOURS, tab.see("ok", ".log span span"))
    assert (ink, paper) == ("rgb(58, 58, 60)", "rgb(95, 220, 152)")
    assert (
        tab.see("grün", ".log span span").value_of_css_property("color") == "rgba(95, 220, 152, 1)"
    )
    tab.see("Succeeded", "h1")

    tab.script(KEEP_WHAT_LEAVES)
    tab.click("Copy", "button")
    tab.see("Copied the whole log")
    assert tab.script("return window.copied") == "plain red\n90%\ngrün\nok\n"
    tab.click("Download")
    assert "\033[1;31mred" in tab.wait(lambda: tab.script("return window.saved"), "the file")


def test_a_huge_log_is_paged_and_never_fetched_whole(home, tab):
    flood = (
        f"echo first; {gate('go')}; yes $(printf %099d 0) | head -c 100000000 || true; echo last"
    )
    apply(home, "job", {"run": flood})
    tab.open(f"/runs/{home.detach('job')}")
    tab.see("first", ".log")
    home.write("go", "")
    tab.see("last", ".log")
    tab.see("of 100 MB", ".log-pager")
    assert tab.script(LOG_BYTES) < 200_000

    tab.click("Start")
    tab.see("first", ".log")
    tab.click("Later")
    tab.wait(lambda: "first" not in tab.texts(".log")[0], "the second page")
    tab.click("Earlier")
    tab.see("first", ".log")
    tab.click("End")
    tab.see("last", ".log")
    fetched = "return performance.getEntriesByType('resource').map((e) => e.encodedBodySize)"
    assert sum(tab.script(fetched)) < 30_000_000


@in_both_browsers
def test_pages_hold_whole_lines_and_a_search_or_a_link_leads_to_one(home, tab):
    apply(
        home,
        "job",
        {"run": "seq -f 'line %g of the log, with some words to fill it up ..............' 20000"},
    )
    tab.open(f"/runs/{finished(home, 'job')}")
    tab.see("line 20000 ", ".log")
    for turn in ("Earlier", "Earlier", "Later"):
        before = tab.script(NUMBERED)
        tab.click(turn, "button")
        tab.wait(lambda: tab.script(NUMBERED) != before, "another page")
        lines = tab.script(NUMBERED)
        assert all(text.startswith(f"line {n} ") and text.endswith(".\n") for n, text in lines)

    selected = tab.script(SELECT_ALL).replace("\r", "").strip()
    assert selected == "".join(text for _, text in lines).strip()
    tab.fill("find", "7777 OF")
    tab.see("1 of 2", ".log-search")
    for turn, number in [("Next", 17777), ("Next", 7777), ("Previous", 17777)]:
        tab.click(turn, ".log-search button")
        tab.see(f"line {number} ", ".marked")
    assert tab.see("", ".marked a").get_attribute("data-time").count(":") == 2
    tab.fill("find", "line [1]")
    tab.see("No match", ".log-search")

    lines = tab.script(NUMBERED)
    number, text = lines[len(lines) // 2 + 3]
    tab.click("", f".log a[data-number='{number}']")
    tab.see_all(".marked", [text])
    tab.driver.refresh()
    tab.see_all(".marked", [text])


def test_a_live_log_stands_still_while_it_is_read(home, tab):
    talk = f"seq 200; {gate('one')}; seq 201 50000; {gate('two')}"
    apply(home, "job", {"name": "talk", "run": talk}, PASS)
    tab.open(f"/runs/{home.detach('job')}")
    tab.see("200\n", ".log")
    tab.script("document.querySelector('.log').scrollTop = 500")
    home.write("one", "")
    tab.see("of 288.9 kB", ".log-pager")
    home.write("two", "")
    tab.see("Succeeded", "h1")
    assert tab.script(LOG_SCROLL) == 500 and tab.script(NUMBERED)[0] == [1, "1\n"]
    assert tab.texts(".step-panel h2") == ["talkrun"]


def test_the_log_route_gives_exact_parts(home):
    apply(home, "job", {"run": "seq 30000; seq 30001 60000 >&2"})
    whole = "".join(f"{n}\n" for n in range(1, 60001)).encode()
    run = home.json("run", "job")
    route = f"/v1/runs/{run['id']}/attempts/{run['steps'][0]['attempts'][0]['id']}/log"
    # The two streams are separate pipes, so only each one's own order is fixed.
    stored = home.http("GET", f"{route}?bytes=1000000")[1].partition(b"\n")[2][: len(whole)]
    assert sorted(stored) == sorted(whole)
    assert home.http("GET", f"{route}?whole=true")[1] == stored

    for query, offset, size in [
        ("bytes=10", len(whole) - 10, 10),
        ("follow=true", len(whole) - 65536, 65536),
        ("from=0&bytes=1", 0, 1),
        ("from=70001&bytes=100000", 70001, 100000),
        (f"from={len(whole) - 3}", len(whole) - 3, 3),
        ("from=9223372036854775807", len(whole), 0),
    ]:
        head, _, rest = home.http("GET", f"{route}?{query}")[1].partition(b"\n")
        line = stored[:offset].count(b"\n") + 1
        assert json.loads(head) == {
            "event": "output",
            "offset": offset,
            "line": line,
            "bytes": size,
        }
        assert rest == stored[offset : offset + size] + b'{"event":"end"}\n'

    for query in ("bytes=0", "bytes=1048577", "from=-1"):
        assert home.http("GET", f"{route}?{query}")[0] == 400
    assert home.http("GET", route, headers={"X-Flow-Org": "other"})[0] == 404
    assert home.http("GET", route.replace(run["id"], finished(home, "job")))[0] == 404
