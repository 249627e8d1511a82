from zenrows import ZenRowsClient

URL = "https://shop.example/kettle"


def test_the_sdk_gets_pages_and_pays_once(gateway):
    client = ZenRowsClient(gateway.key, base_url=f"{gateway.url}/v1/")
    replies = [
        client.get(URL, params={"js_render": True}),
        client.get(URL),
        client.get(URL, headers={"Accept-Language": "de"}),
        client.get(URL, headers={"accept-language": "de"}),
        client.post(URL, data={"q": "kettle"}),
    ]
    assert all("<h1>" in reply.text for reply in replies)
    assert [reply.headers["X-Request-Credits"] for reply in replies] == ["5", "0", "1", "0", "1"]


def test_the_sdk_reads_refusals_as_the_vendors_own(gateway):
    client = ZenRowsClient(gateway.key, retries=2, base_url=f"{gateway.url}/v1/")
    dear = [client.get(f"{URL}/{n}", params={"js_render": True, "premium_proxy": True}) for n in range(5)]
    assert [reply.status_code for reply in dear] == [200, 200, 200, 200, 402]
    assert dear[-1].json()["code"] == "AUTH004"
    assert "autoparse" in client.get(URL, params={"autoparse": True}).json()["detail"]
    assert ZenRowsClient("wrong", base_url=f"{gateway.url}/v1/").get(URL).json()["code"] == "AUTH003"
