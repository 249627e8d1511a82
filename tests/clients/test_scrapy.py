import json
import subprocess
import sys
from pathlib import Path


def test_a_second_crawl_is_free(gateway):
    def crawl():
        command = [sys.executable, "-m", "scrapy", "runspider", Path(__file__).with_name("spider.py"), "-o", "-:json"]
        arguments = ["-a", f"gateway={gateway.url}", "-a", f"key={gateway.key}", "-L", "ERROR"]
        settings = ["-s", "DEPTH_LIMIT=4", "-s", "TELNETCONSOLE_ENABLED=0"]
        return json.loads(subprocess.run(command + arguments + settings, check=True, stdout=subprocess.PIPE).stdout)

    first, second = crawl(), crawl()
    assert [item["cost"] for item in first + second] == [1] * 5 + [0] * 5
    assert [item["price"] for item in first] == [item["price"] for item in second]
    assert all(item["price"].startswith("$") for item in first)
    assert [row["state"] for row in gateway.export()] == ["done"] * 5
