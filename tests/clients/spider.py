"""A spider that follows the products through the gateway."""

from urllib.parse import urlencode, urljoin

import scrapy


class Shop(scrapy.Spider):
    name = "shop"

    def through_gateway(self, url):
        query = urlencode({"token": self.key, "url": url, "customHeaders": "true"})
        return scrapy.Request(f"{self.gateway}/?{query}", dont_filter=True)

    async def start(self):
        yield self.through_gateway("https://shop.example/kettle")

    def parse(self, response):
        yield {"price": response.css(".price::text").get(), "cost": int(response.headers["Scrape.do-Request-Cost"])}
        here = response.headers["Scrape.do-Resolved-Url"].decode()
        yield self.through_gateway(urljoin(here, response.css("a::attr(href)").get()))
