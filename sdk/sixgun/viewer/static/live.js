// A match as it happens: watched from the rail, or played from a seat.
"use strict";

(() => {
  const { el, fill } = Sixgun;
  const HURRY_SECONDS = 10;

  function follow(root, match, mode, label) {
    const stage = Sixgun.stage(root, match, mode);
    const badge = el("span.badge.on-air", label);
    let entries = [];
    let drawn = false;
    fill(stage.bar, badge);
    fill(stage.felt, el("p.caption", "Waiting for the deal…"));

    function update({ view, sentences, result }) {
      if (view) stage.draw(view, drawn);
      drawn ||= Boolean(view);
      if (sentences.length) {
        const entry = sentences.map((sentence) => el("p.sentence", Sixgun.pieces.prose(sentence)));
        entries = [...entries, entry].slice(-Sixgun.STORY_LENGTH);
        stage.tell(entries);
        stage.announce(sentences);
      }
      if (result) {
        stage.conclude(result);
        badge.classList.remove("on-air");
        fill(badge, "Finished");
      }
    }
    return { stage, update };
  }

  Sixgun.live = (root, match) => {
    const { stage, update } = follow(root, match, "watching", "Live: the public view");
    return { update, status: stage.status };
  };

  Sixgun.play = (root, match) => {
    const { stage, update } = follow(root, match, "seated", "You are playing");
    const panel = el(".prompt");
    const clock = el("span.clock", { role: "timer", "aria-label": "Time left" });
    let withdraw = () => {};
    let ticking;
    let asked = null;
    let hadFocus = false;
    fill(stage.controls, panel, clock);

    function rest(text = "Waiting for the others…") {
      hadFocus ||= root.contains(document.activeElement);
      withdraw();
      clearInterval(ticking);
      fill(clock);
      fill(panel, el("p.question.muted", text));
      delete root.dataset.turn;
    }

    function tick(deadline) {
      const left = Math.max(0, Math.ceil((deadline - performance.now()) / 1000));
      clock.classList.toggle("hurry", left <= HURRY_SECONDS);
      fill(clock, `${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")}`);
    }

    function ask(turn, choose, deadline) {
      asked = turn;
      withdraw = Sixgun.chooser(stage.felt, panel, Sixgun.games[match.game], turn, async (id) => {
        rest();
        stage.status("");
        try {
          await choose(id);
        } catch (error) {
          if (asked !== turn) return;
          stage.status(`That move did not go through: ${error.message}`, true);
          ask(turn, choose, deadline);
        }
      });
      if (deadline !== null) {
        tick(deadline);
        ticking = setInterval(tick, 250, deadline);
      }
      // Redrawing drops the focus, which would send a keyboard back to the top of the page.
      if (hadFocus && document.activeElement === document.body) {
        (stage.felt.querySelector(".legal") ?? panel.querySelector("button:enabled"))?.focus({
          preventScroll: true,
        });
      }
      hadFocus = false;
      stage.felt.querySelector(".own")?.scrollIntoView({ block: "nearest" });
      root.dataset.turn = turn.turn_id;
    }

    rest();
    return {
      status: stage.status,

      /** Any open turn is over: it was answered, timed out or withdrawn. */
      update(data) {
        asked = null;
        rest(data.result ? "The match is over." : undefined);
        update(data);
      },

      turn(data, choose) {
        rest();
        update(data);
        ask(
          data,
          choose,
          data.seconds_left === null ? null : performance.now() + data.seconds_left * 1000,
        );
      },
    };
  };
})();
