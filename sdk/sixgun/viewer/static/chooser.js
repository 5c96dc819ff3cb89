// Turns clicks into one of the legal actions, knowing only the routes that lead to each.
//
// A route is a list of steps. A step is {spot, ask}, a piece on the table, or {button}. A route may
// instead be {spots, button}: those pieces in any order, and then the button.
"use strict";

(() => {
  const { el, fill } = Sixgun;
  const same = (a, b) => a.spot === b.spot && a.button === b.button;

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

  /** Offers the turn on the felt and in `panel`. Gives a function that takes the offer back. */
  Sixgun.chooser = (felt, panel, game, turn, choose) => {
    const routes = turn.legal.flatMap(({ id, action }) =>
      game.routes(action, turn.view, id === turn.default).map((route) => ({ route, id })),
    );
    const pieces = [...felt.querySelectorAll("[data-spot]")];
    const listening = new AbortController();
    let taken = [];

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
      const hadFocus = felt.contains(focused) || panel.contains(focused);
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
          steps.find((step) => step.ask)?.ask ?? game.question(turn.view),
        ),
        el(
          ".choices",
          [...buttons.values()].map(button),
          taken.length > 0 &&
            el("button.undo", { type: "button", onclick: () => retake([]) }, "Start over"),
        ),
      );
      if (hadFocus && !focused.matches("[data-spot][tabindex]")) {
        (felt.querySelector(".legal") ?? panel.querySelector("button:enabled"))?.focus({
          preventScroll: true,
        });
      }
    }

    function inSight(piece) {
      const { top, bottom } = piece.getBoundingClientRect();
      return top >= 0 && bottom <= panel.getBoundingClientRect().top;
    }

    function retake(steps) {
      taken = steps;
      offer();
      const legal = [...felt.querySelectorAll(".legal")];
      if (!legal.some(inSight)) legal.at(-1)?.scrollIntoView({ block: "nearest" });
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
      else if ((event.key === "Enter" || event.key === " ") && pieces.includes(event.target)) {
        event.preventDefault();
        if (!event.repeat) touch(event);
      }
    }

    felt.addEventListener("click", touch, { signal: listening.signal });
    addEventListener("keydown", onKey, { signal: listening.signal });
    offer();
    return () => {
      listening.abort();
      for (const piece of pieces) mark(piece, false, false);
      fill(panel);
    };
  };
})();
