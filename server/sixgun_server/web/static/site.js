// What every page gets: portraits, cards, and figures that keep themselves fresh or say that they are not.
"use strict";

(() => {
  const REFRESH_MS = 8000;
  const AIMING_MS = 2000;
  const CLOTHS = ["#b3261b", "#2f6fa8", "#2f7d4f", "#c98a1e", "#7a4a9c"];
  const main = document.getElementById("main");
  const stale = document.getElementById("stale");
  // The page as the server last gave it, and when that was last known to be true.
  let source = main.innerHTML;
  let freshAt = new Date();
  let pointerMoved = 0;
  let timer;

  function dress(root) {
    times.show(root);
    for (const frame of root.querySelectorAll("[data-mugshot]")) {
      const number = [...frame.dataset.mugshot].reduce(
        (sum, c) => (sum * 31 + c.codePointAt(0)) % 9973,
        1,
      );
      frame.style.setProperty("--cloth", CLOTHS[number % CLOTHS.length]);
      frame.append(Sixgun.pieces.portrait(number % 16));
    }
    for (const fan of root.querySelectorAll("[data-cards]")) {
      fan.dataset.cards.split(" ").forEach((name, at, all) => {
        const card = Sixgun.pieces.card(`CARD_${name}`);
        card.style.setProperty("--place", at - (all.length - 1) / 2);
        fan.append(card);
      });
    }
  }

  const isAiming = () => Date.now() - pointerMoved < AIMING_MS && main.querySelector("a:hover");

  /** Brings all of the page to one moment, but leaves in place each part that has not changed. */
  function update(fresh) {
    const links = () => [...main.querySelectorAll("a")];
    const focused = document.activeElement.closest("main a");
    const twins = () => links().filter((link) => link.href === focused?.href);
    const place = twins().indexOf(focused);
    dress(fresh);
    const [old, parts] = [[...main.children], [...fresh.children]];
    if (old.length !== parts.length) main.replaceChildren(...parts);
    else old.forEach((part, at) => part.isEqualNode(parts[at]) || part.replaceWith(parts[at]));
    twins()[place]?.focus({ preventScroll: true });
  }

  async function fetchMain() {
    const response = await fetch(location.href, { signal: AbortSignal.timeout(REFRESH_MS) });
    const text = response.ok ? await response.text() : "";
    return new DOMParser().parseFromString(text, "text/html").getElementById("main");
  }

  function markStale(why) {
    const since = freshAt.toLocaleTimeString("en-GB");
    stale.hidden = !why;
    stale.textContent = why && `Out of date: this page has not changed since ${since}, ${why}.`;
  }

  /** The page holds still while its reader has text selected, or is moving towards a link. */
  function take(fresh) {
    if (!fresh) return markStale("because the server does not answer");
    if (fresh.innerHTML !== source) {
      if (!getSelection().isCollapsed) return markStale("because you have text selected");
      if (isAiming()) return;
      source = fresh.innerHTML;
      update(document.adoptNode(fresh));
    }
    freshAt = new Date();
    markStale("");
  }

  async function refresh() {
    if (!document.hidden) take(await fetchMain().catch(() => null));
    clearTimeout(timer);
    timer = setTimeout(refresh, REFRESH_MS);
  }

  dress(document);
  if ("refresh" in main.dataset) {
    addEventListener("pointermove", () => (pointerMoved = Date.now()));
    document.addEventListener("visibilitychange", refresh);
    timer = setTimeout(refresh, REFRESH_MS);
  }
})();
