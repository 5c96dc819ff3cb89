// A finished match's chart of each seat's chance of winning. A click on it jumps to that move.
"use strict";

(() => {
  const { el, svg, fill } = Sixgun;

  /** Gives the chart's element, and `show(move, percents)`, for the move that is on the table. */
  Sixgun.chances = ({ names, chances: { moves, seats } }, jump) => {
    const last = Math.max(1, moves.at(-1));
    const marker = svg("line.marker", { y1: 0, y2: 100 });
    const values = names.map(() => el("b"));
    const plot = svg(
      "svg.plot",
      {
        viewBox: `0 0 ${last} 100`,
        preserveAspectRatio: "none",
        role: "img",
        "aria-label": "Each seat's estimated chance of winning, move by move",
        onclick(event) {
          const box = plot.getBoundingClientRect();
          jump(Math.round(((event.clientX - box.left) / box.width) * last));
        },
      },
      svg("line.half", { x1: 0, x2: last, y1: 50, y2: 50 }),
      seats.map((chances, seat) =>
        svg(`polyline.chance-${seat}`, {
          points: chances.map((chance, at) => `${moves[at]},${100 - 100 * chance}`).join(" "),
        }),
      ),
      marker,
    );
    const swatch = (seat) =>
      svg(
        "svg.swatch",
        { viewBox: "0 0 24 8", "aria-hidden": "true" },
        svg(`polyline.chance-${seat}`, { points: "0,4 24,4" }),
      );
    const element = el(
      "figure.chances",
      { hidden: "" },
      el(
        "figcaption",
        el("span.eyebrow", "Chance of winning"),
        names.map((name, seat) => el("span.key", swatch(seat), el("bdi", name), values[seat])),
      ),
      plot,
      el("p.muted", "Estimated with every seat's cards in view. Click the chart to jump to a move."),
    );
    return {
      element,
      /** Only the view of everything has `percents`. In any other the chart would give cards away. */
      show(move, percents) {
        element.hidden = !percents;
        marker.setAttribute("x1", move);
        marker.setAttribute("x2", move);
        percents?.forEach((percent, seat) => fill(values[seat], `${percent}%`));
      },
    };
  };
})();
