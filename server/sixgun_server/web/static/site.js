// What every page gets: portraits, cards, local times, and figures that keep themselves fresh.
"use strict";

(() => {
  const REFRESH_MS = 8000;
  const AIMING_MS = 2000;
  const CLOTHS = ["#b3261b", "#2f6fa8", "#2f7d4f", "#c98a1e", "#7a4a9c"];
  const dated = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });
  const relative = new Intl.RelativeTimeFormat("en");
  const main = document.getElementById("main");
  let pointerMoved = 0;

  function when(date) {
    const minutes = Math.round((date - Date.now()) / 60000);
    if (minutes === 0) return "just now";
    if (Math.abs(minutes) < 60) return relative.format(minutes, "minute");
    if (Math.abs(minutes) < 12 * 60) return relative.format(Math.round(minutes / 60), "hour");
    return dated.format(date);
  }

  function dress(root) {
    for (const time of root.querySelectorAll("time")) {
      time.title = time.textContent;
      time.textContent = when(new Date(time.dateTime));
    }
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

  /** The page holds still while its reader has text selected, or is moving towards a link. */
  const inUse = () =>
    !getSelection().isCollapsed ||
    (Date.now() - pointerMoved < AIMING_MS && main.querySelector("a:hover"));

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

  async function refresh() {
    const response = document.hidden ? null : await fetch(location.href).catch(() => null);
    const text = response?.ok ? await response.text().catch(() => "") : "";
    const fresh = new DOMParser().parseFromString(text, "text/html").getElementById("main");
    if (fresh && !inUse()) update(document.adoptNode(fresh));
    setTimeout(refresh, REFRESH_MS);
  }

  dress(document);
  if ("refresh" in main.dataset) {
    addEventListener("pointermove", () => (pointerMoved = Date.now()));
    setTimeout(refresh, REFRESH_MS);
  }
})();
