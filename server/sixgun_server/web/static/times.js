// Times on the reader's own clock. They keep running with no word from the server.
"use strict";

const times = (() => {
  const dated = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });
  const exact = new Intl.DateTimeFormat("en-GB", {
    weekday: "short",
    day: "numeric",
    month: "short",
    year: "numeric",
    hour: "2-digit",
    minute: "2-digit",
    timeZoneName: "short",
  });
  const relative = new Intl.RelativeTimeFormat("en");

  function roughly(date) {
    const minutes = Math.round((date - Date.now()) / 60000);
    if (minutes === 0) return "just now";
    if (Math.abs(minutes) < 60) return relative.format(minutes, "minute");
    if (Math.abs(minutes) < 12 * 60) return relative.format(Math.round(minutes / 60), "hour");
    return dated.format(date);
  }

  /** Rounded down, so that it never promises more time than there is. */
  function timeLeft(ms) {
    const seconds = Math.floor(ms / 1000);
    const [days, hours, minutes] = [seconds / 86400, (seconds / 3600) % 24, (seconds / 60) % 60].map(
      Math.floor,
    );
    if (days) return `${Sixgun.count(days, "day")} ${hours} h`;
    return hours ? `${hours} h ${minutes} min` : `${minutes} min ${seconds % 60} s`;
  }

  // Writing the same text again would drop a selection of it.
  const write = (node, text) => node.textContent === text || (node.textContent = text);

  function show(root) {
    const now = Date.now();
    const each = (selector, use) => root.querySelectorAll(selector).forEach(use);
    each("time", (time) => {
      const date = new Date(time.dateTime);
      time.title ||= time.textContent;
      write(time, time.matches(".exact") ? exact.format(date) : roughly(date));
    });
    each("[data-to]", (it) => {
      write(it, it.dataset.to > now ? ` (in ${timeLeft(it.dataset.to - now)})` : "");
    });
    // A reader's clock that runs slow must not bring back what the server knows to be over.
    each("[data-before]", (it) => (it.hidden ||= it.dataset.before <= now));
    each("[data-after]", (it) => (it.hidden &&= it.dataset.after > now));
  }

  setInterval(show, 1000, document);
  return { show };
})();
