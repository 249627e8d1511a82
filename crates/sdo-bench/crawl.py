#!/usr/bin/env python3
"""Crawls one loopback site with sdo and with Scrapy, and prints the CPU and memory of each.

The site is a tree of a folder's pages, with ten links added to each. Needs Linux and Scrapy.
"""

import argparse
import os
import re
import subprocess
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

SPIDER = """
import scrapy
from scrapy.linkextractors import LinkExtractor

class Site(scrapy.Spider):
    name, start_urls = "site", [{start!r}]
    links = LinkExtractor(allow={pattern!r})
    custom_settings = dict(
        LOG_ENABLED=False, TELNETCONSOLE_ENABLED=False, ROBOTSTXT_OBEY=True, DOWNLOAD_DELAY=0,
        CONCURRENT_REQUESTS=16, CONCURRENT_REQUESTS_PER_DOMAIN=16)

    def parse(self, response):
        yield from response.follow_all(self.links.extract_links(response))
"""


def serve(bodies: list[bytes], size: int, served: list[str]) -> ThreadingHTTPServer:
    class Site(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self) -> None:
            served.append(self.path)
            body = b""
            if found := re.fullmatch(r"/tree/(\d+)", self.path):
                number, host = int(found[1]), self.headers["Host"]
                children = range(number * 10 + 1, min(number * 10 + 11, size))
                links = "".join(f"<a href=http://{host}/tree/{it}>More</a>" for it in children)
                # Scrapy's parser drops what follows the end of the body.
                start, end, rest = bodies[number % len(bodies)].partition(b"</body>")
                body = start + links.encode() + end + rest
            self.send_response(200 if found else 404)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Site)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sdo", type=Path, help="the built sdo")
    parser.add_argument("scrapy", type=Path, help="Scrapy's command")
    parser.add_argument("--pages", type=Path, help="a folder of .html files [default: 2 KB of text]")
    parser.add_argument("--size", type=int, default=3000, help="how many pages the site has")
    args = parser.parse_args()
    files = sorted(args.pages.glob("*.html")) if args.pages else []
    bodies = [file.read_bytes() for file in files] or [b"<p>A kettle boils water.</p>" * 70]
    served: list[str] = []
    tree = f"http://127.0.0.1:{serve(bodies, args.size, served).server_port}/tree/"
    start, pattern = f"{tree}0", "^" + tree.replace(".", r"\.") + r"\d+$"
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "spider.py").write_text(SPIDER.format(start=start, pattern=pattern))
        flags = f"--via direct --host-interval 0 --concurrency 16 --max-pages {args.size + 1}"
        crawl = ["crawl", start, "--include", pattern, "--out", "run.db", *flags.split()]
        for program, words in ((args.sdo, crawl), (args.scrapy, ["runspider", "spider.py"])):
            served.clear()
            process = subprocess.Popen([program.absolute(), *words], cwd=folder, env={})
            usage = os.wait4(process.pid, 0)[2]
            millis = 1000 * (usage.ru_utime + usage.ru_stime) / len(served)
            print(
                f"{program.name}: {len(served)} requests, {millis:.2f} ms of CPU for each, "
                f"{usage.ru_maxrss / 1024:.0f} MB at most"
            )


if __name__ == "__main__":
    main()
