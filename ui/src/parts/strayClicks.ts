// A click is meant for what the person saw. So no control takes one just after it has appeared, moved or been given
// another label, nor the second half of a double click that began elsewhere. The keyboard is never held up.
import { untilDrawn } from "./drawn";

/** About as long as a double click, and as the time from deciding to click until the click. */
const SETTLING_MS = 500;
/** A control that shifts by less is still under the pointer. */
const NUDGE_PX = 4;
/** Measuring every control in every frame would slow scrolling. A late look only makes a control settle later. */
const BETWEEN_LOOKS_MS = 100;

const CONTROLS =
  "button, a, select, summary, label, [type=checkbox], [type=radio], [role=button], [role=treeitem], [role=slider]";

type Place = { x: number; y: number; scrolled: number; label: string | null };
/** Shared by the controls that arrived in one frame. */
type Arrival = { settled: boolean };

const known = new WeakMap<Element, { place: Place; arrival: Arrival }>();

function placeOf(control: Element): Place {
  const { x, y } = control.getBoundingClientRect();
  const label = control.matches("button") ? control.textContent : null;
  return { x, y, scrolled: control.closest(".scroll")?.scrollTop ?? 0, label };
}

/** Scrolling is no move, and nor is a move that scrolling has made up for. */
function hasMoved(from: Place, to: Place): boolean {
  const isFar = (distance: number) => Math.abs(distance) > NUDGE_PX;
  const down = to.y - from.y;
  return to.label !== from.label || isFar(to.x - from.x) || (isFar(down) && isFar(down + to.scrolled - from.scrolled));
}

let isOutdated = false;
let lastLook = 0;

function lookAtControls() {
  if (!isOutdated) return;
  isOutdated = false;
  lastLook = performance.now();
  const arrival = { settled: false };
  for (const control of document.querySelectorAll(CONTROLS)) {
    const [before, place] = [known.get(control), placeOf(control)];
    known.set(control, { place, arrival: before && !hasMoved(before.place, place) ? before.arrival : arrival });
  }
  const settle = () => Object.assign(arrival, { settled: true });
  untilDrawn().then(() => setTimeout(settle, SETTLING_MS));
}

function pageChanged() {
  const wait = lastLook + BETWEEN_LOOKS_MS - performance.now();
  if (!isOutdated) setTimeout(() => requestAnimationFrame(lookAtControls), wait);
  isOutdated = true;
}

let lastPress: { control: Element | null; isStray: boolean } | undefined;

function judge(event: MouseEvent) {
  // The keyboard's clicks have no count.
  if (event.detail === 0) return;
  lookAtControls();
  const control = (event.target as Element).closest(CONTROLS);
  const isNew = control !== null && !known.get(control)?.arrival.settled;
  if (event.type === "mousedown") {
    const beganElsewhere = event.detail > 1 && control !== null && control !== lastPress?.control;
    lastPress = { control, isStray: isNew || beganElsewhere };
  }
  if (isNew || lastPress?.isStray) {
    event.preventDefault();
    event.stopPropagation();
  }
}

export function ignoreStrayClicks() {
  const everything = { subtree: true, childList: true, attributes: true, characterData: true };
  new MutationObserver(pageChanged).observe(document.body, everything);
  addEventListener("resize", pageChanged);
  addEventListener("mousedown", judge, true);
  addEventListener("click", judge, true);
}
