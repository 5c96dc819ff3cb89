// Keeps a click on what the player was looking at, while the table changes under the pointer.
"use strict";

Sixgun.pointer = (root) => {
  const DOUBLE_CLICK_MS = 500;
  const DOUBLE_CLICK_PX = 16;
  let latest = null;
  let guarded = null;
  let pressed = false;
  let deferred = null;

  // Not every browser counts taps in `detail`, which is 0 for a click made by a key.
  const repeats = (click, first) =>
    click.detail === 2 ||
    (click.detail > 0 &&
      click.timeStamp - first.timeStamp < DOUBLE_CLICK_MS &&
      Math.hypot(click.clientX - first.clientX, click.clientY - first.clientY) < DOUBLE_CLICK_PX);

  function onClick(click) {
    if (guarded && repeats(click, guarded)) {
      click.stopPropagation();
      click.preventDefault();
    }
    [latest, guarded] = [click, null];
  }

  function release() {
    pressed = false;
    // The click comes after the release, and must find its target still there.
    setTimeout(() => {
      deferred?.();
      deferred = null;
    });
  }

  root.addEventListener("click", onClick, { capture: true });
  root.addEventListener("pointerdown", (event) => (pressed = event.button === 0));
  for (const name of ["pointerup", "pointercancel"]) addEventListener(name, release);

  return {
    /** The latest click played a move. If it was half of a double click, drop the other half. */
    ignoreDoubleClick: () => (guarded = latest),

    /** Redraws now, or else when the button or finger is lifted. Only the last request is kept. */
    whenReleased(redraw) {
      if (pressed) deferred = redraw;
      else redraw();
    },
  };
};
