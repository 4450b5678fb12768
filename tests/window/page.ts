// One of the app's real webviews, driven through WebKit's WebDriver. Things are found by the names that a person sees.
import axe from "axe-core";
import { expect } from "vitest";

export const KEYS = {
  backspace: "\uE003",
  enter: "\uE007",
  escape: "\uE00C",
  home: "\uE011",
  left: "\uE012",
  right: "\uE014",
  down: "\uE015",
};

const ELEMENT = "element-6066-11e4-a52e-4f735466cecf";
type Element = { [ELEMENT]: string };

const MOVING = Symbol("moving");

const CONTROLS = "button, a, input, textarea, select, summary, [role=treeitem], [role=slider]";

/** Runs in the page. An open dialog hides the rest; an exact name beats one that only holds the text. */
const FIND = `
  const [name, kinds, within] = arguments;
  const root = document.querySelector(within ?? "dialog[open]") ?? (within ? null : document);
  const nameOf = (control) => (control.ariaLabel ?? (control.labels?.[0] ?? control).textContent).trim();
  const controls = [...(root?.querySelectorAll(kinds) ?? [])];
  const found = controls.find((control) => nameOf(control) === name) ?? controls.find((control) => nameOf(control).includes(name));
  if (!found || found.disabled) return null;
  found.scrollIntoView({ block: "nearest" });
  return found;`;

/**
 * Runs in the page. Asks whether a press on the control would count yet, and notes if the next one misses: the page
 * may turn it away, or move the control after the driver has taken aim.
 */
const HAS_SETTLED = `
  window.aimedAt = arguments[0];
  window.missed = false;
  window.noteRelease ??= () => { window.missed = true; };
  window.noteClick ??= (event) => { window.missed &&= event.defaultPrevented || !aimedAt.contains(event.target); };
  addEventListener("mouseup", noteRelease, true);
  addEventListener("click", noteClick, true);
  return aimedAt.dispatchEvent(new MouseEvent("mousedown", { detail: 1, cancelable: true }));`;

export class Session {
  private constructor(private readonly url: string) {}

  static async open(driver: string, binary: string): Promise<Session> {
    const capabilities = {
      alwaysMatch: { "webkitgtk:browserOptions": { binary, args: [] }, timeouts: { script: 120_000 } },
    };
    const { sessionId } = await new Session(driver).send<{ sessionId: string }>("/session", { capabilities });
    return new Session(`${driver}/session/${sessionId}`);
  }

  async send<T>(path: string, body?: object): Promise<T> {
    const response = await fetch(this.url + path, body && { method: "POST", body: JSON.stringify(body) });
    const { value } = await response.json();
    if (!response.ok) throw new Error(`${path}: ${value.error}: ${value.message}`);
    return value;
  }

  handles(): Promise<string[]> {
    return this.send("/window/handles");
  }

  /** The window that commands go to. */
  current: string | undefined;
}

export class Page {
  constructor(
    private readonly session: Session,
    readonly handle: string,
  ) {}

  private async send<T>(path: string, body?: object): Promise<T> {
    if (this.session.current !== this.handle) await this.session.send("/window", { handle: this.handle });
    this.session.current = this.handle;
    return this.session.send(path, body);
  }

  /** `script` is the body of a function, which may give a promise. */
  run<T>(script: string, ...args: unknown[]): Promise<T> {
    return this.send("/execute/sync", { script, args });
  }

  /** The text of each element that matches. */
  texts(selector: string): Promise<string[]> {
    return this.run(
      "return [...document.querySelectorAll(arguments[0])].map((found) => found.innerText.replace(/\\s+/g, ' ').trim())",
      selector,
    );
  }

  async shows(text: string, selector = "body"): Promise<void> {
    await expect.poll(async () => (await this.texts(selector)).join("\n")).toContain(text);
  }

  async lacks(selector: string): Promise<void> {
    await expect.poll(() => this.texts(selector)).toEqual([]);
  }

  private find(name: string, kinds: string, within?: string): Promise<Element | null> {
    return this.run(FIND, name, kinds, within ?? null);
  }

  async canUse(name: string): Promise<boolean> {
    return (await this.find(name, CONTROLS)) !== null;
  }

  /** Waits until the control is there and enabled. It is looked for again if the page redraws it meanwhile. */
  private async use(name: string, kinds: string, act: (element: Element) => Promise<unknown>, within?: string) {
    const attempt = async () => {
      const element = await this.find(name, kinds, within);
      if (!element) return `no “${name}” to use in: ${await this.texts("body")}`;
      const outcome = await act(element).catch((error: Error) => {
        // The control has closed its own window, before the driver could answer.
        if (!error.message.includes("no such window")) throw error;
      });
      return outcome === MOVING ? `“${name}” does not stay in its place` : "used";
    };
    await expect.poll(attempt).toBe("used");
  }

  private tell<T>(element: Element, command: string, body = {}): Promise<T> {
    return this.send(`/element/${element[ELEMENT]}/${command}`, body);
  }

  /** A control takes no click until it has been in its place for a moment, so this waits for that too. */
  click(name: string, within?: string): Promise<void> {
    const click = async (element: Element) => {
      if (!(await this.run(HAS_SETTLED, element))) return MOVING;
      await this.tell(element, "click");
      // The click has happened, so a window that is closing must not lead to another.
      return (await this.run("return window.missed").catch(() => false)) ? MOVING : undefined;
    };
    return this.use(name, CONTROLS, click, within);
  }

  /** Clicks, waits for what that brings about, and clicks the same spot again as the second half of a double click. */
  async doubleClick(name: string, between: () => Promise<unknown>, within?: string): Promise<void> {
    await this.run("addEventListener('click', (event) => { window.firstClick = event; }, true)");
    await this.click(name, within);
    await between();
    await this.run(`
      const { clientX, clientY } = firstClick;
      for (const type of ["mousedown", "mouseup", "click"]) {
        const event = new MouseEvent(type, { clientX, clientY, detail: 2, bubbles: true, cancelable: true });
        document.elementFromPoint(clientX, clientY).dispatchEvent(event);
      }`);
  }

  /** Replaces the field's text. */
  fill(name: string, text: string): Promise<void> {
    return this.use(name, "input, textarea", async (element) => {
      await this.run("arguments[0].focus(); arguments[0].select()", element);
      await this.tell(element, "value", { text: text.replaceAll("\n", KEYS.enter) || KEYS.backspace });
    });
  }

  choose(name: string, option: string): Promise<void> {
    const query = { using: "xpath", value: `./option[contains(., ${JSON.stringify(option)})]` };
    return this.use(name, "select", async (list) => this.tell(await this.tell(list, "element", query), "click"));
  }

  press(...keys: string[]): Promise<void> {
    const actions = keys.flatMap((value) => ["keyDown", "keyUp"].map((type) => ({ type, value })));
    return this.send("/actions", { actions: [{ type: "key", id: "keyboard", actions }] });
  }

  /** Fails on any of axe's findings, its best practices included. */
  async isAccessible(): Promise<void> {
    if (await this.run("return !window.axe")) await this.run(axe.source);
    const findings = await this.run<string[]>(`
      return axe.run({ preload: false }).then(({ violations }) =>
        violations.flatMap(({ id, nodes }) => nodes.map((node) => id + ": " + node.html + " " + node.failureSummary)));`);
    expect(findings).toEqual([]);
  }
}
