"""Holds one connection of the Python SDK to a URL, or to `PROGRAM stdio`, for the TypeScript tests.

Each line of stdin is a tool call, or `{}` for the tool list. Each line of stdout is its result.
"""

import asyncio
import json
import os
import sys

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client


async def main(target: str) -> None:
    if target.startswith("http://"):
        headers = {"Authorization": f"Bearer {os.environ['BELAY_TOKEN']}"}
        server = streamable_http_client(target, http_client=httpx2.AsyncClient(headers=headers, timeout=None))
    else:
        server = StdioServerParameters(command=target, args=["stdio"], env=dict(os.environ))
    async with Client(server) as client:
        while line := await asyncio.to_thread(sys.stdin.readline):
            call = json.loads(line)
            result = await (client.call_tool(**call) if call else client.list_tools())
            print(result.model_dump_json(by_alias=True, exclude_none=True), flush=True)


asyncio.run(main(sys.argv[1]))
