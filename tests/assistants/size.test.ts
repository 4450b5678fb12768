// What Belay's tools and instructions add to every request that a model is sent.
import { expect, test } from "vitest";
import { PRODUCTS } from "./products/index.ts";
import { RealAssistant } from "./rig.ts";
import { Scene } from "./scene.ts";
import { PROMPT, WORDS } from "./sent.ts";

/** The tool list may take 15 KB. The rest is for the instructions, once, and the assistant's own wrapping. */
const MOST_BYTES = 18_000;

/** A tool that is hidden, or only named, comes without its arguments. This one is of `end_session`. */
const AN_ARGUMENT = "commitHash";

test.for(PRODUCTS)("the model of $name is shown Belay's tools at once, in few bytes", async (product) => {
  const { world, project } = await Scene.start();
  const assistant = await RealAssistant.install(world, product);
  const firstRequest = async () =>
    (await assistant.converse(project, PROMPT, async () => WORDS)).requests[0]?.body ?? "";

  const alone = Buffer.byteLength(await firstRequest());
  await world.ok(["connect", product.name]);
  const connected = await firstRequest();

  const added = Buffer.byteLength(connected) - alone;
  console.log(`${product.name}: Belay adds ${added} bytes to ${alone}`);
  expect(added).toBeLessThanOrEqual(MOST_BYTES);
  expect(connected.includes(AN_ARGUMENT), "the tools' arguments are shown").toBe(true);
});
