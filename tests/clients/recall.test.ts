import { expect, test } from "vitest";
import { World } from "./belay.ts";
import { Assistant } from "./mcp.ts";

test("`belay recall` asks the repository that it is in, and outside any, all of them", async () => {
  const [world, shop] = await World.watching("shop", { "login.ts": "30\n" });
  await world.ok(["add", world.project("blog", { "post.md": "Hello\n" }).path]);
  const assistant = await Assistant.connect(world, await world.client("helper"));
  await assistant.ok("start_session", { repo: "blog", description: "Add an Atom feed" });
  await assistant.ok("start_session", { repo: "shop", description: "Fix the login timeout" });
  shop.write({ "login.ts": "60\n" });

  const { text } = await assistant.ok("recall", { repo: "shop", query: "login times out" });
  expect(await world.ok(["recall", "shop", "login times out"])).toBe(text);
  expect(await world.ok(["recall", "login", "times", "out"], { cwd: shop.path })).toBe(text);
  expect(await world.json(["recall", "login times out"])).toEqual({ answers: [{ repo: "shop", text }] });
  expect(await world.ok(["recall", "login.ts"], { cwd: shop.path })).toContain("Fix the login timeout");
  expect(await world.ok(["recall", "atom feed"], { cwd: shop.path })).not.toContain("Add an Atom feed");
  expect(await world.ok(["recall", "--all", "atom feed"], { cwd: shop.path })).toMatch(/^blog:\n.*Add an Atom feed/s);
  expect(await world.ok(["recall", "marmots"])).toBe("Nothing found in any repository.\n");
  const near = await world.ok(["recall", "atom marmots quaggas okapis"]);
  expect(near).toMatch(/^blog:\nNothing found.*ask with its words: "Add an Atom feed"/s);

  expect(await world.ok(["recall"])).toMatch(/shop, .*Fix the login timeout.*blog, .*Add an Atom feed/s);
  const { days } = await world.json<{ days: { repo: string }[] }>(["recall", "shop"]);
  expect(new Set(days.map((day) => day.repo))).toEqual(new Set(["shop"]));
});
