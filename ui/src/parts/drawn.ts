const frame = () => new Promise(requestAnimationFrame);

/** Waits for the frame after the one that draws what the page now holds. A new or hidden window can be long in that. */
export const untilDrawn = () => frame().then(frame);
