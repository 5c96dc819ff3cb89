// What every page gets: portraits, cards, local times, and sections that keep themselves fresh.
"use strict";

(() => {
  const REFRESH_MS = 8000;
  const CLOTHS = ["#b3261b", "#2f6fa8", "#2f7d4f", "#c98a1e", "#7a4a9c"];
  const dated = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });
  const relative = new Intl.RelativeTimeFormat("en");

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

  /** A section is left alone while its reader is aiming at it, or has the focus or a selection in it. */
  const inUse = (section) =>
    section.querySelector("a:hover, :focus") ||
    (!getSelection().isCollapsed && getSelection().containsNode(section, true));

  async function refresh(sections) {
    const response = document.hidden ? null : await fetch(location.href).catch(() => null);
    if (response?.ok) {
      const fresh = new DOMParser().parseFromString(
        await response.text().catch(() => ""),
        "text/html",
      );
      for (const section of sections) {
        const replacement = fresh.getElementById(section.id);
        if (!replacement || inUse(section)) continue;
        section.replaceChildren(...replacement.childNodes);
        dress(section);
      }
    }
    setTimeout(refresh, REFRESH_MS, sections);
  }

  dress(document);
  const sections = document.querySelectorAll("[data-refresh]");
  if (sections.length) setTimeout(refresh, REFRESH_MS, sections);
})();
