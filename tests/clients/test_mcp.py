"""The `mcp` SDK as the client of `sdo mcp serve`."""

import asyncio
import json
import signal
import subprocess

from mcp import Client, StdioServerParameters

URL = "https://shop.example/kettle"


def test_an_agent_pays_once_and_keeps_to_its_cap(sdo):
    async def converse():
        server = StdioServerParameters(command=sdo, args=["mcp", "serve", "--sandbox", "--max-credits", "3"])
        async with Client(server) as client:
            tools = (await client.list_tools()).tools
            calls = [{}, {"select": {"price": "@product.price"}}, {"render": True}]
            return tools, [await client.call_tool("scrape", {"url": URL} | more) for more in calls]

    tools, (page, fields, refused) = asyncio.run(converse())
    assert len(tools) == 9
    assert "cost: 1\n" in page.content[0].text and "<h1>" in page.content[1].text
    assert "cost: 0\n" in fields.content[0].text
    assert json.loads(fields.content[1].text.splitlines()[1])["price"]
    assert refused.is_error and refused.content[0].text.endswith("credits left: 2")


def test_a_signal_ends_the_server_while_stdin_is_open(sdo):
    command = [sdo, "mcp", "serve", "--sandbox"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
        assert any("with 1000 credits" in line for line in server.stderr)
        server.send_signal(signal.SIGTERM)
        assert server.wait(30) == 0
