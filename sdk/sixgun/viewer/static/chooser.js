// Turns clicks into one of the legal actions, knowing only the routes that lead to each.
//
// A route is a list of steps. A step is {spot, ask}, a piece on the table, or {button}. A route may
// instead be {spots, button}: those pieces in any order, and then the button.
"use strict";

(() => {
  const { el, fill } = Sixgun;
  const MARGIN_PX = 4;
  // What to keep on a small screen, from all that is wanted to the least that will do.
  const NEEDED = [
    ".legal, .chosen, .own, [data-keep-in-view]",
    ".legal, .chosen, [data-keep-in-view]",
    ".legal, .chosen, .own",
    ".legal, .chosen",
    ".own",
  ];
  const same = (a, b) => a.spot === b.spot && a.button === b.button;
  const labelOf = (node) => node.dataset.spot ?? node.textContent;

  /** The steps that may come after those taken, each with the action that it would complete. */
  function nextSteps(routes, taken) {
    return routes.flatMap(({ route, id }) => {
      if (Array.isArray(route)) {
        if (!taken.every((step, index) => route[index] && same(step, route[index]))) return [];
        const completes = route.length === taken.length + 1;
        return [{ ...route[taken.length], id: completes ? id : undefined }];
      }
      if (!taken.every((step) => route.spots.includes(step.spot))) return [];
      const left = route.spots.filter((spot) => !taken.some((step) => step.spot === spot));
      if (!left.length) return [{ button: route.button, primary: true, id }];
      const pending = { button: route.button, primary: true, disabled: true };
      return [...left.map((spot) => ({ spot, loose: true })), pending];
    });
  }

  /** Offers the turn on the felt and in `panel`. `choose` is given the id of the action. */
  Sixgun.chooser = (felt, panel, game, firstTurn, choose) => {
    const listening = new AbortController();
    let question, routes, pieces;
    let taken = [];

    function read({ view, legal, default: defaultId }) {
      question = game.question(view, legal.map(({ action }) => action));
      routes = legal.flatMap(({ id, action, words }) =>
        game.routes(action, view, id === defaultId, words).map((route) => ({ route, id })),
      );
      pieces = [...felt.querySelectorAll("[data-spot]")];
    }

    /** Focuses the piece or button that has this label, or else the first that can be chosen. */
    function focus(label) {
      const usable = [...felt.querySelectorAll(".legal"), ...panel.querySelectorAll(":enabled")];
      const named = [...usable, ...felt.querySelectorAll(".chosen")].find(
        (each) => labelOf(each) === label,
      );
      (named ?? usable[0])?.focus({ preventScroll: true });
    }

    const hasFocus = () => [felt, panel].some((part) => part.contains(document.activeElement));

    function mark(piece, legal, chosen) {
      piece.classList.toggle("legal", legal);
      piece.classList.toggle("chosen", chosen);
      const usable = legal || chosen;
      piece.setAttribute("role", usable ? "button" : "img");
      for (const [name, value] of [
        ["tabindex", 0],
        ["aria-pressed", chosen],
      ]) {
        if (usable) piece.setAttribute(name, value);
        else piece.removeAttribute(name);
      }
    }

    function offer() {
      const steps = nextSteps(routes, taken);
      const buttons = new Map();
      for (const step of steps) {
        if (step.button && (!buttons.has(step.button) || !step.disabled))
          buttons.set(step.button, step);
      }
      const focused = document.activeElement;
      const hadFocus = hasFocus();
      for (const piece of pieces) {
        const here = (step) => step.spot === piece.dataset.spot;
        mark(piece, steps.some(here), taken.some(here));
      }
      const button = (step) =>
        el(
          "button",
          {
            type: "button",
            class: step.primary && "primary",
            disabled: step.disabled && "",
            onclick: () => take(step),
          },
          step.button,
        );
      fill(
        panel,
        el(
          "p.question",
          { role: "status" },
          steps.find((step) => step.ask)?.ask ?? question,
        ),
        el(
          ".choices",
          [...buttons.values()].map(button),
          taken.length > 0 &&
            el("button.undo", { type: "button", onclick: () => retake([]) }, "Start over"),
        ),
      );
      if (hadFocus && !focused.matches("[data-spot][tabindex]")) focus();
    }

    /** Scrolls as little as will show, above the dock, the most of what the player needs. */
    function reveal() {
      const room = innerHeight - panel.closest(".dock").offsetHeight - MARGIN_PX;
      for (const selector of NEEDED) {
        const boxes = [...felt.querySelectorAll(selector)].map((it) => it.getBoundingClientRect());
        const top = Math.min(...boxes.map((box) => box.top)) - MARGIN_PX;
        const bottom = Math.max(...boxes.map((box) => box.bottom));
        if (boxes.length && bottom - top <= room)
          return scrollBy(0, Math.min(top, Math.max(0, bottom - room)));
      }
      [...felt.querySelectorAll(".legal")].at(-1)?.scrollIntoView({ block: "nearest" });
    }

    function retake(steps) {
      taken = steps;
      offer();
      reveal();
    }

    function take(step) {
      if (step.id === undefined) retake([...taken, step]);
      else choose(step.id);
    }

    function touch(event) {
      const spot = event.target.closest("[data-spot]")?.dataset.spot;
      if (spot === undefined) return;
      const step = nextSteps(routes, taken).find((each) => each.spot === spot);
      const index = taken.findIndex((each) => each.spot === spot);
      if (step) take(step);
      else if (index >= 0)
        retake(taken[index].loose ? taken.toSpliced(index, 1) : taken.slice(0, index));
      else {
        // A change of mind starts again from this piece, but never plays a move by itself.
        const opening = nextSteps(routes, []).find((each) => each.spot === spot);
        if (opening && opening.id === undefined) retake([opening]);
      }
    }

    function onKey(event) {
      if (event.key === "Escape") retake([]);
      // A held key would press the next turn's button too.
      else if (event.key === "Enter" && event.repeat && hasFocus()) event.preventDefault();
      else if ((event.key === "Enter" || event.key === " ") && pieces.includes(event.target)) {
        event.preventDefault();
        if (!event.repeat) touch(event);
      }
    }

    felt.addEventListener("click", touch, { signal: listening.signal });
    addEventListener("keydown", onKey, { signal: listening.signal });
    read(firstTurn);
    offer();
    return {
      focus,
      reveal,

      /** Offers the same turn on a table that `redraw` changes. Its actions can only have grown. */
      refresh(turn, redraw) {
        const label = hasFocus() && labelOf(document.activeElement);
        redraw();
        read(turn);
        offer();
        if (label) focus(label);
      },

      withdraw() {
        listening.abort();
        for (const piece of pieces) mark(piece, false, false);
        fill(panel);
      },
    };
  };
})();
