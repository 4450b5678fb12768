"""Holds one connection of the Python SDK to a URL, or to `PROGRAM stdio`, for the TypeScript tests.

Each line of stdin is a tool call, `{"cancel": CALL}` for one to cancel while it waits, or `{}` for the tool list.
Each line of stdout is its result.
"""

import asyncio
import json
import os
import sys
from typing import Any

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client


async def cancel_once_waiting(client: Client, call: dict[str, Any]) -> bool:
    async def on_progress(progress: float, total: float | None, message: str | None) -> None:
        task.cancel()

    task = asyncio.create_task(client.call_tool(**call, progress_callback=on_progress))
    await asyncio.wait([task])
    return task.cancelled()


async def main(target: str) -> None:
    if target.startswith("http://"):
        headers = {"Authorization": f"Bearer {os.environ['BELAY_TOKEN']}"}
        server = streamable_http_client(target, http_client=httpx2.AsyncClient(headers=headers, timeout=None))
    else:
        server = StdioServerParameters(command=target, args=["stdio"], env=dict(os.environ))
    async with Client(server) as client:
        while line := await asyncio.to_thread(sys.stdin.readline):
            call = json.loads(line)
            if "cancel" in call:
                print(json.dumps({"cancelled": await cancel_once_waiting(client, call["cancel"])}), flush=True)
                continue
            result = await (client.call_tool(**call) if call else client.list_tools())
            print(result.model_dump_json(by_alias=True, exclude_none=True), flush=True)


asyncio.run(main(sys.argv[1]))
