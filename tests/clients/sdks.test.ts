import { describe, expect, test } from "vitest";
import { World } from "./belay.ts";
import { Assistant, SDKS, TRANSPORTS } from "./mcp.ts";

const repo = "shop";

describe.each(SDKS)("the %s SDK", (sdk) => {
  test.each(TRANSPORTS)("runs a session and an approved write over %s, across a restart", async (transport) => {
    const [world, project] = await World.watching(repo, { "cart.ts": "old\n" });
    const assistant = await Assistant.connect(world, await world.client("sdk"), sdk, transport);
    expect(await assistant.tools()).toEqual(expect.arrayContaining(["list_repos", "recall", "write_file"]));

    const { sessionId } = (await assistant.ok("start_session", { repo, description: "Mend the cart" })).facts;
    const write = await assistant.request("write_file", { repo, path: "cart.ts", content: "né 新\n" });
    expect(project.read("cart.ts")).toBe("old\n");
    await world.ok(["approve", write.confirm_token]);
    expect((await assistant.redeem("write_file", write)).facts.status).toBe("done");
    expect(project.read("cart.ts")).toBe("né 新\n");
    const unused = await assistant.request("write_file", { repo, path: "late.ts", content: "" });

    await world.restart();

    expect((await assistant.call("write_file", write)).facts.status).toBe("already_done");
    expect((await assistant.call("write_file", unused)).facts.status).toBe("expired");
    const { commitHash } = (await assistant.ok("checkpoint", { repo, title: "Cart mended" })).facts;
    await assistant.ok("end_session", { sessionId, commitHash, outcome: "worked" });
    expect((await assistant.ok("git_command", { repo, command: "log --oneline" })).text).toContain("Cart mended");
  });

  test.each(TRANSPORTS)("withdraws a write by cancelling its call over %s", async (transport) => {
    const [world, project] = await World.watching(repo, { "cart.ts": "old\n" });
    world.store.write({ "config.toml": "[server]\napproval_wait_seconds = 3600\n[history]\nmin_free_mb = 0\n" });
    const assistant = await Assistant.connect(world, await world.client("sdk"), sdk, transport);
    const write = await assistant.request("write_file", { repo, path: "cart.ts", content: "new\n" });

    await assistant.cancel("write_file", write);

    await expect.poll(() => world.json(["pending"]), { timeout: 30_000 }).toMatchObject({ pending: [] });
    expect(await world.fails(["approve", write.confirm_token])).toContain("ended already (denied)");
    expect((await assistant.call("write_file", write)).facts.summary).toContain("withdrawn");
    expect(project.read("cart.ts")).toBe("old\n");
  });

  test("starts through the bridge while Belay is down, and works once it is up on another port", async () => {
    const [world] = await World.watching(repo, { "cart.ts": "" });
    const credentials = await world.client("sdk");
    await world.stop();

    const assistant = await Assistant.connect(world, credentials, sdk, "the bridge");
    expect(await assistant.tools()).toContain("list_repos");
    expect(await assistant.call("list_repos")).toMatchObject({
      isError: true,
      text: expect.stringContaining("belay serve"),
    });

    await world.serve();
    expect((await assistant.ok("list_repos")).text).toContain(repo);
  });
});
