// A desktop of the test's own: an X server, a session bus, a window manager, and on request a panel with a tray.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync } from "node:fs";
import { createInterface } from "node:readline";
import { expect, onTestFinished } from "vitest";
import { Folder, type World } from "../clients/belay.ts";

const PANEL_WITH_A_TRAY = `<channel name="xfce4-panel" version="1.0">
  <property name="configver" type="int" value="2"/>
  <property name="panels" type="array">
    <value type="int" value="1"/>
    <property name="panel-1" type="empty">
      <property name="position" type="string" value="p=8;x=0;y=0"/>
      <property name="size" type="uint" value="32"/>
      <property name="plugin-ids" type="array"><value type="int" value="1"/></property>
    </property>
  </property>
  <property name="plugins" type="empty"><property name="plugin-1" type="string" value="systray"/></property>
</channel>`;

async function firstLine(child: ChildProcess): Promise<string> {
  for await (const line of createInterface(child.stdout as NodeJS.ReadableStream)) return line;
  throw new Error(`${child.spawnfile} did not start; scripts/setup test installs what the tests need`);
}

export class Desktop {
  readonly env: Record<string, string>;

  private constructor(readonly world: World) {
    const runtime = new Folder(world.home.at("run")).path;
    chmodSync(runtime, 0o700);
    this.env = { ...world.env, XDG_RUNTIME_DIR: runtime, LANG: "C.UTF-8", NO_AT_BRIDGE: "1", GIO_USE_VFS: "local" };
  }

  static async start(world: World, screen = "1280x860x24", ...serverFlags: string[]): Promise<Desktop> {
    const desktop = new Desktop(world);
    const { env } = desktop;
    const display = desktop.spawn("Xvfb", [
      "-displayfd",
      "1",
      "-screen",
      "0",
      screen,
      "-nolisten",
      "tcp",
      "-noreset",
      ...serverFlags,
    ]);
    env.DISPLAY = `:${await firstLine(display)}`;
    const address = `--address=unix:path=${env.XDG_RUNTIME_DIR}/bus`;
    env.DBUS_SESSION_BUS_ADDRESS = await firstLine(
      desktop.spawn("dbus-daemon", ["--session", "--nofork", "--print-address", address]),
    );
    await firstLine(desktop.spawn("openbox", ["--sm-disable", "--startup", "echo ready"]));
    return desktop;
  }

  /** The program and its children end with the test. */
  spawn(program: string, args: string[], env: Record<string, string> = {}): ChildProcess {
    const child = spawn(program, args, {
      env: { ...this.env, ...env },
      cwd: this.world.home.path,
      detached: true,
      stdio: ["ignore", "pipe", process.env.BELAY_TEST_STDERR ? "inherit" : "ignore"],
    });
    const exited = once(child, "exit");
    onTestFinished(async () => {
      // The X server gets the chance to remove its socket.
      const signal = program === "Xvfb" ? "SIGTERM" : "SIGKILL";
      if (child.exitCode === null && child.signalCode === null) process.kill(-(child.pid as number), signal);
      await exited;
    });
    return child;
  }

  async run(program: string, ...args: string[]): Promise<string> {
    return (await this.world.exec(program, args, { env: this.env })).stdout.trim();
  }

  bus(service: string, object: string, method: string, ...args: string[]): Promise<string> {
    return this.run("gdbus", "call", "--session", "-d", service, "-o", object, "-m", method, "--", ...args);
  }

  property(service: string, object: string, face: string, name: string): Promise<string> {
    return this.bus(service, object, "org.freedesktop.DBus.Properties.Get", face, name);
  }

  private async serve(name: string, program: string, args: string[]) {
    this.spawn(program, args);
    const owned = () => this.bus("org.freedesktop.DBus", "/", "org.freedesktop.DBus.NameHasOwner", name);
    await expect.poll(owned).toBe("(true,)");
  }

  startPanel(): Promise<void> {
    this.world.home.write({ ".config/xfce4/xfconf/xfce-perchannel-xml/xfce4-panel.xml": PANEL_WITH_A_TRAY });
    return this.serve("org.kde.StatusNotifierWatcher", "xfce4-panel", ["--sm-client-disable", "--disable-wm-check"]);
  }

  startNotifications(): Promise<void> {
    this.world.home.write({
      ".config/dunst/dunstrc": "[global]\norigin = bottom-left\n[urgency_normal]\ntimeout = 0\n",
    });
    return this.serve("org.freedesktop.Notifications", "dunst", []);
  }

  async notificationsShown(): Promise<number> {
    const [service, object] = ["org.freedesktop.Notifications", "/org/freedesktop/Notifications"];
    const answer = await this.property(service, object, "org.dunstproject.cmd0", "displayedLength");
    return Number(answer.match(/uint32 (\d+)/)?.[1]);
  }

  /** The ids of the windows on screen with this title. */
  async windows(title: string): Promise<string[]> {
    return (await this.run("xdotool", "search", "--onlyvisible", "--name", `^${title}$`)).split("\n").filter(Boolean);
  }

  async window(title: string): Promise<string> {
    await expect.poll(() => this.windows(title), { message: `a window titled ${title}` }).toHaveLength(1);
    return (await this.windows(title))[0] as string;
  }

  /** By the window managers' specification, a user time of 0 asks not to be given the keyboard on appearing. */
  async declinesKeyboard(title: string): Promise<boolean> {
    return (await this.run("xprop", "-id", await this.window(title), "_NET_WM_USER_TIME")).endsWith(" = 0");
  }

  /** Types a path into GTK's own folder picker, which takes a moment to enable its button. */
  async pickFolder(title: string, path: string): Promise<void> {
    const picker = await this.window(title);
    await this.run("xdotool", "windowactivate", "--sync", picker, "key", "alt+Home", "ctrl+l", "type", path);
    const confirm = () => this.run("xdotool", "key", "alt+o").then(() => this.windows(title));
    await expect.poll(confirm, { interval: 500 }).toEqual([]);
  }

  /** As the person would: the window manager asks the window to close. */
  async close(title: string): Promise<void> {
    await this.run("xdotool", "windowactivate", "--sync", await this.window(title), "key", "alt+F4");
    await expect.poll(() => this.windows(title)).toEqual([]);
  }
}
