from concurrent.futures import ThreadPoolExecutor

import requests


def test_32_threads_pay_once_for_each_page(gateway):
    def get(url):
        return requests.get(gateway.url, params={"token": gateway.key, "url": url}, timeout=60)

    urls = [f"https://shop.example/p?id={n // 8}&q=a+b" for n in range(320)]
    with ThreadPoolExecutor(32) as pool:
        replies = list(pool.map(get, urls))
    assert all(url.replace("&", "&amp;") in reply.text for url, reply in zip(urls, replies))
    assert sum(int(reply.headers["Scrape.do-Request-Cost"]) for reply in replies) == 40
    assert requests.get(f"{gateway.url}/info", params={"token": gateway.key}).json()["RemainingMonthlyRequest"] == 60


def test_pythons_booleans_and_a_json_body(gateway):
    params = {"token": gateway.key, "url": "https://shop.example/"}
    rendered = requests.get(gateway.url, params=params | {"render": True, "super": False})
    posted = requests.post(gateway.url, params=params, json={"q": "kettle"})
    assert [reply.headers["Scrape.do-Request-Cost"] for reply in (rendered, posted)] == ["5", "1"]
