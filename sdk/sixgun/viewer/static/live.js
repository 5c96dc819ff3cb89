// A match as it happens: watched from the rail, or played from a seat.
"use strict";

(() => {
  const { el, fill } = Sixgun;
  const HURRY_SECONDS = 10;

  function follow(root, match, mode, label) {
    const stage = Sixgun.stage(root, match, mode);
    const badge = el("span.badge.on-air", label);
    let entries = [];
    let shown = null;
    let catchingUp = true;
    fill(stage.bar, badge);
    fill(stage.felt, el("p.caption", "Waiting for the deal…"));

    function draw(view, result = null) {
      const next = view ?? shown;
      if (!next || (!result && JSON.stringify(next) === JSON.stringify(shown))) return;
      stage.draw(next, Boolean(shown), Boolean(result));
      shown = next;
    }

    /** The first sentences on a connection are the story so far, of which only the end is news. */
    function tell(sentences) {
      if (!sentences.length) return;
      const lines = sentences.map((sentence) => el("p.sentence", Sixgun.pieces.prose(sentence)));
      entries = catchingUp ? lines : [...entries, lines].slice(-Sixgun.STORY_LENGTH);
      stage.tell(entries);
      stage.announce(catchingUp ? sentences.slice(-1) : sentences);
      catchingUp = false;
    }

    function relabel(text) {
      badge.classList.remove("on-air");
      fill(badge, text);
    }

    function conclude(result) {
      stage.announce(stage.conclude(result, shown));
      relabel("Finished");
    }

    return { stage, draw, tell, conclude, relabel, restart: () => (catchingUp = true) };
  }

  Sixgun.live = (root, match) => {
    const table = follow(root, match, "watching", "Live: the public view");
    const { stage, draw, tell, conclude } = table;
    return {
      /** The connection is lost, so the table is no longer live. */
      interrupt(why) {
        table.relabel("Not connected");
        stage.status(why, true);
      },
      update({ view, sentences, result }) {
        draw(view, result);
        tell(sentences);
        if (result) conclude(result);
      },
    };
  };

  /** A countdown that shows nothing while it is stopped. */
  function countdown() {
    const element = el("span.clock", { role: "timer", "aria-label": "Time left" });
    let ticking;

    function tick(deadline) {
      const left = Math.max(0, Math.ceil((deadline - performance.now()) / 1000));
      element.classList.toggle("hurry", left <= HURRY_SECONDS);
      fill(element, `${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")}`);
    }

    function run(deadline) {
      clearInterval(ticking);
      fill(element);
      if (deadline === null) return;
      tick(deadline);
      ticking = setInterval(tick, 250, deadline);
    }
    return { element, run };
  }

  /** `onward` is shown beside the prompt, for the page's own links. */
  Sixgun.play = (root, match, onward) => {
    const table = follow(root, match, "seated", "You are playing");
    const { stage } = table;
    const game = stage.table;
    const panel = el(".prompt", { tabindex: -1 });
    const clock = countdown();
    const pointer = Sixgun.pointer(root);
    // The open turn, as {turn, choose, deadline}. It has no chooser once its answer is sent.
    let open = null;
    let chooser = null;
    fill(stage.controls, panel, clock.element, onward);

    // Redrawing drops the focus, which would send a keyboard back to the top of the page.
    function focusIsFree() {
      const focused = document.activeElement;
      return focused === document.body || focused === panel || !focused.checkVisibility();
    }

    function rest(text) {
      chooser?.withdraw();
      chooser = null;
      clock.run(null);
      fill(panel, text && el("p.question", { role: "status" }, text));
      delete root.dataset.turn;
      const focused = document.activeElement;
      if (focused !== panel && (focusIsFree() || stage.felt.contains(focused)))
        panel.focus({ preventScroll: true });
    }

    function wait(text) {
      open = null;
      rest(text);
    }

    function ask() {
      const { turn, choose, deadline } = open;
      chooser?.withdraw();
      chooser = Sixgun.chooser(stage.felt, panel, game, turn, (id) => {
        pointer.ignoreDoubleClick();
        rest("Sending your move…");
        stage.status("");
        choose(id);
      });
      clock.run(deadline);
      if (focusIsFree()) chooser.focus();
      chooser.reveal();
      root.dataset.turn = turn.turn_id;
    }

    /** In a race the table changes under an open turn. What is chosen so far stays chosen. */
    function redrawOpenTurn(view) {
      const current = open;
      current.turn = { ...current.turn, view };
      pointer.whenReleased(() => {
        if (open !== current) return;
        const redraw = () => table.draw(current.turn.view);
        if (chooser) chooser.refresh(current.turn, redraw);
        else redraw();
      });
    }

    rest("Waiting for the deal…");
    return {
      seat: match.seat,
      status: stage.status,
      whyOut: (view) => (view && game.whyOut?.(view)) || "",

      /** Takes back any open turn, and says this in its place. */
      wait,

      /** A new connection, or the ending, tells the story again. */
      restart() {
        table.restart();
        stage.status("");
        wait("");
      },

      /** `turn_id` names the turn that is still open. `exit` says why the seat plays no more. */
      update({ view, sentences, result, turn_id }, exit = "") {
        table.tell(sentences);
        if (open && open.turn.turn_id === turn_id) return redrawOpenTurn(view);
        table.draw(view, result);
        const waiting = turn_id ? "Your turn…" : "Waiting for the others…";
        wait(exit || (result ? "The match is over." : waiting));
        if (result) table.conclude(result);
        else if (exit) table.relabel("You are watching");
      },

      /** Says whether the turn is new. The open one comes again if it gains legal actions. */
      turn(turn, choose) {
        if (open?.turn.turn_id === turn.turn_id) {
          open.turn = turn;
          redrawOpenTurn(turn.view);
          return false;
        }
        const left = turn.seconds_left;
        open = { turn, choose, deadline: left === null ? null : performance.now() + left * 1000 };
        table.draw(turn.view);
        ask();
        return true;
      },

      /** The answer to the open turn was refused, so it is offered again. */
      refuse(reason) {
        if (open) ask();
        stage.status(reason, true);
      },
    };
  };
})();
