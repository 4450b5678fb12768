// The tray icon as a panel sees it, over D-Bus.
import { expect } from "vitest";
import type { Desktop } from "./desktop.ts";

const WATCHER = "org.kde.StatusNotifierWatcher";
const ITEM = "org.kde.StatusNotifierItem";

export class Tray {
  private constructor(
    private readonly desktop: Desktop,
    private readonly service: string,
    private readonly menu: string,
  ) {}

  static async find(desktop: Desktop): Promise<Tray> {
    const registered = () =>
      desktop.property(WATCHER, "/StatusNotifierWatcher", WATCHER, "RegisteredStatusNotifierItems");
    await expect.poll(registered).toContain("/StatusNotifierItem");
    const service = (await registered()).match(/'([^'/]+)\//)?.[1] ?? "";
    const menu = (await desktop.property(service, "/StatusNotifierItem", ITEM, "Menu")).match(/'(.*)'/)?.[1] ?? "";
    return new Tray(desktop, service, menu);
  }

  /** Every item, those of submenus too, in order. */
  private async items() {
    const layout = await this.desktop.bus(this.service, this.menu, "com.canonical.dbusmenu.GetLayout", "0", "-1", "[]");
    return [...layout.matchAll(/\((\d+), \{([^}]*'label': <'(.*?)'>[^}]*)\}/g)].map(([, id, properties, label]) => ({
      id: id as string,
      label: properties?.includes("'toggle-state': <1>") ? `${label} ✓` : (label as string),
    }));
  }

  async labels(): Promise<string[]> {
    return (await this.items()).map((item) => item.label);
  }

  /** With `under`, the first such item after that one. */
  async click(label: string, under?: string): Promise<void> {
    const find = async () => {
      const items = await this.items();
      const start = under === undefined ? 0 : items.findIndex((item) => item.label === under);
      return start < 0 ? undefined : items.slice(start).find((item) => item.label === label)?.id;
    };
    // A menu that was rebuilt meanwhile has new ids, and refuses the old one.
    const click = async () => {
      const id = await find();
      return id && this.desktop.bus(this.service, this.menu, "com.canonical.dbusmenu.Event", id, "clicked", "<0>", "0");
    };
    await expect.poll(click, { message: `a click on ${label}` }).toBe("()");
  }

  /** The icon's pixels. */
  icon(): Promise<string> {
    return this.desktop.property(this.service, "/StatusNotifierItem", ITEM, "IconPixmap");
  }

  activate(): Promise<string> {
    return this.desktop.bus(this.service, "/StatusNotifierItem", `${ITEM}.Activate`, "0", "0");
  }
}
