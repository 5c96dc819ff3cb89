// What the three modes share: building elements, and the stage for a game's table.
"use strict";

const Sixgun = (() => {
  const STORY_LENGTH = 40;

  /*
   * A game's script sets `Sixgun.table`, and may read its game's card tables in `Sixgun.rules`:
   * - style, optionally: a class for the felt, which its variants share.
   * - draw(view, names, seat): the table's elements. `seat` is set for a player.
   *   A piece that can be clicked has a `data-spot`,
   *   and one that a player must see in order to choose has `data-keep-in-view`.
   *   A view with `ended` asks nobody to act, although a forfeit or a void has cut its game short.
   * - question(view, actions): what the seat is asked, given its legal actions.
   * - ending(view, names), optionally: why the game is over by its own rules, or nothing if it is not.
   * - whyOut(view), if a seat can go out early: why the viewer's has, or nothing if it has not.
   * - routes(action, view, isDefault, words): the ways to choose an action, as chooser.js reads them.
   */

  function build(node, classes, parts) {
    if (classes.length) node.setAttribute("class", classes.join(" "));
    for (const part of parts.flat(Infinity)) {
      if (part === null || part === undefined || part === false) continue;
      if (part.constructor !== Object) node.append(part);
      else {
        for (const [name, value] of Object.entries(part)) {
          if (value === null || value === undefined || value === false) continue;
          if (name === "class") node.classList.add(value);
          else if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
          else node.setAttribute(name, value);
        }
      }
    }
    return node;
  }

  /** el("p.muted", {title: "…"}, "text", child): objects are attributes, and strings stay text. */
  function el(selector, ...parts) {
    const [tag, ...classes] = selector.split(".");
    return build(document.createElement(tag || "div"), classes, parts);
  }

  function svg(selector, ...parts) {
    const [tag, ...classes] = selector.split(".");
    return build(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, parts);
  }

  function fill(node, ...parts) {
    node.replaceChildren();
    return build(node, [], parts);
  }

  const icon = (path, box = 24) =>
    svg(
      "svg.icon",
      { viewBox: `0 0 ${box} ${box}`, "aria-hidden": "true" },
      svg("path", { d: path }),
    );
  const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
  const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

  /** An enum's value in words: words("CATEGORY_TWO_PAIR", "CATEGORY") is "Two pair". */
  const words = (value, prefix) =>
    capital(
      value
        .slice(prefix.length + 1)
        .toLowerCase()
        .replaceAll("_", " "),
    );

  function ordinal(number) {
    const kind = new Intl.PluralRules("en", { type: "ordinal" }).select(number);
    return `${number}${{ one: "st", two: "nd", few: "rd" }[kind] ?? "th"}`;
  }

  /** `match.seat` is set for a player, who is then "you". */
  function verdict(match, result) {
    if (result.voided) return "The match is void";
    const winners = match.names.filter((_, seat) => result.seats[seat].rank === 1);
    const own = result.seats[match.seat]?.rank;
    if (own === 1) return winners.length > 1 ? "You tie for first" : "You win";
    const winner = winners.length > 1 ? "A tie for first" : `${winners[0]} wins`;
    if (own === undefined) return winner;
    return `${winner}, and you ${result.seats.length > 2 ? `come ${ordinal(own)}` : "lose"}`;
  }

  /** A live result lacks `resigned` and `errors`, which come from the log. */
  function forfeit({ resigned }) {
    if (resigned === undefined) return "forfeited";
    return resigned ? "resigned" : "forfeited by missing three moves in a row";
  }

  function missedMoves({ timeouts, errors }) {
    if (errors === undefined) return timeouts > 0 && count(timeouts, "missed move");
    const late = timeouts - errors;
    return [late && count(late, "timeout"), errors && count(errors, "error")]
      .filter(Boolean)
      .join(", ");
  }

  /** Why the match ended. `view` is its last table, if there is one. */
  function cause(match, result, view) {
    if (result.voided) return result.reason ?? "";
    const forfeits = result.seats.map(
      (seat, number) => seat.forfeited && `${match.names[number]} ${forfeit(seat)}.`,
    );
    return [...forfeits, view && Sixgun.table.ending?.(view, match.names)]
      .filter(Boolean)
      .join(" ");
  }

  function standings(match, result, why) {
    const rows = result.seats.map((seat, index) => ({ ...seat, index, name: match.names[index] }));
    rows.sort((a, b) => a.rank - b.rank);
    const faults = (row) => [row.forfeited && "forfeited", missedMoves(row)].filter(Boolean);
    const badge = (text) => [" ", el("span.badge.bad", text)];
    const heading = (text, selector = "th") => el(selector, { scope: "col" }, text);
    return [
      el("p.eyebrow", "Result"),
      el("h2", verdict(match, result)),
      why && el("p.cause", el("bdi", why)),
      !result.voided &&
        el(
          "table",
          el(
            "thead",
            el("tr", heading("#"), heading("Player"), heading(match.score_unit, "th.number")),
          ),
          el(
            "tbody",
            rows.map((row) =>
              el(
                "tr",
                el("td", row.rank),
                el("td", el("bdi", row.name), row.index === match.seat && " (you)", faults(row).map(badge)),
                el("td.number", row.score),
              ),
            ),
          ),
        ),
    ];
  }

  /** A table with a bar above it, a dock for controls, and the story beside. */
  function stage(root, match, mode) {
    Sixgun.rules = match.rules;
    const { table } = Sixgun;
    const bar = el(".bar");
    const notice = el("p.notice", { role: "status", hidden: "" });
    const felt = el("section.felt", { "aria-label": "The table", class: table.style ?? match.game });
    const controls = el(".controls");
    const latest = el("p.latest", { "aria-hidden": "true" });
    const result = el("section.result.panel", { "aria-label": "Result", hidden: "" });
    const story = el("ol.story", { tabindex: 0, "aria-label": "What happened, latest first" });
    const spoken = el(".visually-hidden", { "aria-live": "polite" });
    const side = el(
      ".side",
      result,
      el("section.telegraph.panel", el("p.eyebrow", "The story"), story),
    );
    // A player's eyes are on the dock, which is always on screen.
    const seated = mode === "seated";
    const dock = el(".dock.panel", seated && notice, latest, controls);
    fill(
      root,
      el(
        ".viewer",
        { class: mode },
        bar,
        !seated && notice,
        el(".stage", el(".board", felt), dock, side),
        spoken,
      ),
    );
    let faces = new Map();

    return {
      table,
      bar,
      dock,
      felt,
      controls,

      /** With `animate`, pieces that show another face than before are marked as fresh. */
      draw(view, animate, ended) {
        const unfolded = felt.querySelector("details[open]") !== null;
        fill(felt, table.draw({ ...view, ended }, match.names, match.seat));
        felt.querySelector("details")?.toggleAttribute("open", unfolded);
        const before = faces;
        faces = new Map();
        for (const piece of felt.querySelectorAll("[data-spot][data-face]")) {
          const { spot, face } = piece.dataset;
          faces.set(spot, face);
          if (animate && before.get(spot) !== face) piece.classList.add("fresh");
        }
      },

      /** Entries are oldest first, each the content of one item. */
      tell(entries) {
        fill(
          story,
          entries
            .slice(-STORY_LENGTH)
            .reverse()
            .map((entry) => el("li", entry)),
        );
        requestAnimationFrame(() => story.scrollTo(0, 0));
      },

      /** The newest sentences, for a narrow screen and for a screen reader. */
      announce(sentences, aloud = true, note = "") {
        fill(latest, Sixgun.pieces.prose(sentences.join(" ")), note && el("span.latest-note", note));
        latest.scrollTo(0, 0);
        if (aloud) fill(spoken, sentences.join(" "));
      },

      /** Shows the result, or takes it away. Gives the sentences that sum it up. */
      conclude(outcome, view) {
        result.hidden = !outcome;
        fill(result);
        if (!outcome) return [];
        const why = cause(match, outcome, view);
        fill(result, standings(match, outcome, why));
        return [`${verdict(match, outcome)}${outcome.voided && why ? ":" : "."} ${why}`.trim()];
      },

      status(text, bad = false) {
        notice.hidden = !text;
        notice.classList.toggle("bad", bad);
        fill(notice, text);
      },
    };
  }

  return { STORY_LENGTH, el, svg, fill, icon, capital, count, words, stage };
})();
