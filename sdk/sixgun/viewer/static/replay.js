// A finished match: step, play and scrub, as any viewer. The address keeps the place.
"use strict";

(() => {
  const { el, fill, icon } = Sixgun;
  const EVERYTHING = -2;
  const PUBLIC = -1;
  const PAGES_KEPT = 16;
  const MOVE_MS = 1100;
  const RETRY_MS = 2000;
  const ICONS = {
    first: "M5 5h3v14H5zM20 5v14L9 12z",
    back: "M15.5 4 7.5 12l8 8 2-2-6-6 6-6z",
    play: "M7 4v16l13-8z",
    pause: "M6 5h4v14H6zM14 5h4v14h-4z",
    note: "M4 3h16v14H10l-6 5zm3 4v2h10V7zm0 4v2h7v-2z",
    next: "m8.5 4 8 8-8 8-2-2 6-6-6-6z",
    last: "M16 5h3v14h-3zM4 5v14l11-7z",
  };
  const CAUSES = { timeout: "Out of time", failure: "The bot failed", forfeit: "Forfeited" };

  function changed(old, changes) {
    if (!old || typeof changes !== "object" || Array.isArray(changes)) return changes;
    const next = Array.isArray(old) ? [...old] : { ...old };
    for (const [key, change] of Object.entries(changes)) {
      if (change === null) delete next[key];
      else next[key] = changed(old[key], change);
    }
    return next;
  }

  function withViews(frames) {
    let view = {};
    return frames.map((frame) => ({ ...frame, view: (view = changed(view, frame.changes)) }));
  }

  function duration(us) {
    if (us >= 1e6) return `${(us / 1e6).toFixed(1)} s`;
    return us < 1e3 ? `${us} µs` : `${(us / 1e3).toFixed(us < 1e4 ? 1 : 0)} ms`;
  }

  const viewerWord = (viewer) =>
    ({ [EVERYTHING]: "all", [PUBLIC]: "public" })[viewer] ?? `${viewer}`;
  const address = (move, viewer) => `#move=${move}&view=${viewerWord(viewer)}`;

  /** Gives a function from a viewer and a move to the frames that the story shows, that move last. */
  function pager(summary, fetchPage) {
    const pages = new Map();
    function page(viewer, number) {
      const key = `${viewer}/${number}`;
      if (!pages.has(key)) {
        const loading = Promise.resolve(fetchPage(viewer, number)).then(withViews);
        loading.catch(() => pages.delete(key));
        pages.set(key, loading);
        if (pages.size > PAGES_KEPT) pages.delete(pages.keys().next().value);
      }
      return pages.get(key);
    }
    return async (viewer, move) => {
      const size = summary.page_frames;
      const from = Math.max(0, move + 1 - Sixgun.STORY_LENGTH);
      const numbers = [...new Set([from, move].map((frame) => Math.floor(frame / size)))];
      const frames = (await Promise.all(numbers.map((number) => page(viewer, number)))).flat();
      return frames.slice(from - numbers[0] * size, move + 1 - numbers[0] * size);
    };
  }

  /** A viewer sees the note on a decision only if it may see the action too. */
  const noteOn = (decision, notes) =>
    decision?.words !== undefined && notes.get(`${decision.seat}/${decision.turn_id}`);

  /** What a narrow screen says of a move. A sealed move has no sentences, so it is named. */
  function caption({ sentences, decision }, names) {
    if (sentences.length) return sentences;
    if (!decision) return ["The opening."];
    const name = names[decision.seat];
    return [decision.words ? `${name} chooses: ${decision.words}.` : `${name} decides in secret.`];
  }

  function entry(frame, move, viewer, names, notes) {
    const { decision } = frame;
    const own = decision?.words !== undefined;
    const note = noteOn(decision, notes);
    const timed = decision?.think_us !== undefined;
    return [
      el(
        "p.decision",
        el("a", { href: address(move, viewer), "aria-label": `Move ${move}`, tabindex: -1 }, move),
        el(
          "span",
          decision && [el("bdi", names[decision.seat]), own ? `: ${decision.words}` : " decides"],
          move === 0 && "The opening",
        ),
      ),
      decision?.cause in CAUSES &&
        el("p", el("span.badge.bad", `${CAUSES[decision.cause]}: default move`)),
      frame.sentences.map((sentence) => el("p.sentence", Sixgun.pieces.prose(sentence))),
      timed &&
        el(
          "p.timing",
          `Took ${duration(decision.think_us)}, with ${duration(decision.bank_left_us)} in the bank`,
        ),
      note && el("p.note", el("span.eyebrow", "Note"), note),
    ];
  }

  /** `page(viewer, number)` gives a page of frames, or a promise of one. */
  Sixgun.replay = (root, { summary, page, download, notes = [] }) => {
    const stage = Sixgun.stage(root, summary, "replaying");
    const framesUpTo = pager(summary, page);
    const last = summary.frames - 1;
    const viewers = [EVERYTHING, PUBLIC, ...summary.names.keys()];
    const trouble =
      summary.problem &&
      `This log does not verify (${summary.problem}). It is shown as far as it can be replayed.`;
    let move = 0;
    let viewer = EVERYTHING;
    // The move and viewer that are on the table, while those above may still be loading.
    let drawn = null;
    let noted = new Map();
    let notedMoves = [];
    let playing = false;
    let timer, addressTimer;
    let latest = 0;

    const viewerNames = [
      "Everything",
      "The public view",
      ...summary.names.map((name, seat) => `Seat ${seat}: ${name}`),
    ];
    const viewerMenu = el(
      "select",
      { onchange: () => show(move, Number(viewerMenu.value)) },
      viewers.map((value, index) => el("option", { value }, viewerNames[index])),
    );
    const speed = el(
      "select.speed",
      { "aria-label": "Speed" },
      [0.5, 1, 2, 4, 10].map((value) =>
        el("option", { value, selected: value === 1 && "" }, `${value}×`),
      ),
    );
    const scrubber = el("input.scrubber", {
      type: "range",
      min: 0,
      max: last,
      "aria-label": "Move",
      oninput: () => jump(Number(scrubber.value)),
    });
    const counter = el("span.counter");
    const control = (name, label, key, onclick) =>
      el(
        "button",
        { type: "button", "aria-label": label, title: `${label} (${key})`, onclick },
        icon(ICONS[name]),
      );
    const playButton = control("play", "Play", "Space", () => play(!playing));
    playButton.classList.add("primary");
    const noteButton = control("note", "Next note", "N", () => nextNote());

    fill(
      stage.bar,
      last >= 0 && el("label.viewpoint", el("span.eyebrow", "Showing"), viewerMenu),
      el("span.muted", summary.clock ? `Clock ${summary.clock} s` : "No clock"),
      trouble ? el("span.badge.bad", "✗ Does not verify") : el("span.badge.good", "✓ Log verified"),
      download &&
        el(
          "a",
          { href: download, download: `${summary.match_id || "match"}.sglog` },
          "Download log",
        ),
    );
    fill(
      stage.controls,
      el(
        ".transport",
        { role: "group", "aria-label": "Replay controls" },
        control("first", "First move", "Home", () => jump(0)),
        control("back", "Previous move", "←", () => jump(move - 1)),
        playButton,
        control("next", "Next move", "→", () => jump(move + 1)),
        control("last", "Last move", "End", () => jump(last)),
        noteButton,
        speed,
      ),
      el(".track", scrubber, counter),
    );
    const keys = {
      "← →": "step",
      Shift: "ten at a time",
      Space: "play",
      N: "next note",
      E: "everything",
      P: "public",
      [`0–${summary.names.length - 1}`]: "a seat",
    };
    stage.felt.after(
      el(
        "p.keys.muted",
        Object.entries(keys).map(([key, does]) => el("span", el("kbd", key), ` ${does}`)),
      ),
    );
    fill(stage.felt, el("p.caption", "Loading the replay…"));
    const chart = summary.chances && Sixgun.chances(summary, jump);
    if (chart) stage.felt.after(chart.element);

    function point(toMove, toViewer) {
      move = Math.max(0, Math.min(last, toMove));
      viewer = toViewer;
      scrubber.value = move;
      viewerMenu.value = viewer;
      fill(counter, `${move} / ${last}`);
      // The menu must never name a seat above cards that the seat cannot see.
      root.classList.toggle("changing-view", drawn !== null && drawn.viewer !== viewer);
    }

    /** The controls go back to what is on the table. An empty table is asked for again. */
    function fail(error) {
      play(false);
      const what = drawn && drawn.viewer !== viewer ? "That view" : `Move ${move}`;
      stage.status(`${what} could not be loaded: ${error.message}.`, true);
      if (drawn) point(drawn.move, drawn.viewer);
      else timer = setTimeout(() => show(move), RETRY_MS);
    }

    async function show(toMove, toViewer = viewer) {
      const animate = toViewer === viewer && toMove === move + 1;
      const ticket = ++latest;
      point(toMove, toViewer);
      root.setAttribute("aria-busy", "true");
      const frames = await framesUpTo(viewer, move).catch((error) => error);
      if (ticket !== latest) return;
      root.removeAttribute("aria-busy");
      if (!Array.isArray(frames)) return fail(frames);
      drawn = { move, viewer };
      point(move, viewer);
      chart?.show(move, frames.at(-1).percents);
      const first = move + 1 - frames.length;
      stage.status(trouble, true);
      const note = noteOn(frames.at(-1).decision, noted);
      const result = move === last ? summary.result : null;
      stage.draw(frames.at(-1).view, animate, Boolean(result));
      stage.tell(
        frames.map((frame, index) => entry(frame, first + index, viewer, summary.names, noted)),
      );
      const ending = stage.conclude(result, frames.at(-1).view);
      const told = [...caption(frames.at(-1), summary.names), ...ending];
      stage.announce([...new Set(told)], !playing, note);
      root.dataset.move = move;
      root.dataset.viewer = viewer;
      // Browsers refuse a page that rewrites its address many times a second.
      clearTimeout(addressTimer);
      if (ticket > 1)
        addressTimer = setTimeout(() => history.replaceState(null, "", address(move, viewer)), 150);
      clearTimeout(timer);
      if (move === last) play(false);
      else if (playing) timer = setTimeout(() => show(move + 1), MOVE_MS / speed.value);
    }

    function play(on) {
      clearTimeout(timer);
      if (on === playing) return;
      playing = on;
      const label = on ? "Pause" : "Play";
      fill(
        playButton,
        { "aria-label": label, title: `${label} (Space)` },
        icon(on ? ICONS.pause : ICONS.play),
      );
      if (on) show(move === last ? 0 : move + 1);
    }

    function jump(toMove) {
      play(false);
      show(toMove);
    }

    /** Goes to the next note that this viewer can see, or round to the first. */
    function nextNote() {
      const seen = notedMoves.filter(({ seat }) => viewer === EVERYTHING || viewer === seat);
      const choices = seen.length ? seen : notedMoves;
      const found = choices.find((each) => each.move > move) ?? choices[0];
      if (!found) return;
      play(false);
      show(found.move, seen.length ? viewer : found.seat);
    }

    function followAddress() {
      const asked = new URLSearchParams(location.hash.slice(1));
      play(false);
      show(
        Number.parseInt(asked.get("move"), 10) || 0,
        viewers.find((each) => viewerWord(each) === asked.get("view")) ?? viewer,
      );
    }

    function onKey(event) {
      const { key, target } = event;
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      // Stepping goes on working straight after a choice from one of the viewer's own menus.
      const stepping = root.contains(target) && (key === "ArrowLeft" || key === "ArrowRight");
      if (target.matches("input:not(.scrubber), textarea, select") && !stepping) return;
      const stride = event.shiftKey ? 10 : 1;
      const moves = { ArrowLeft: move - stride, ArrowRight: move + stride, Home: 0, End: last };
      const chosen = { e: EVERYTHING, p: PUBLIC }[key.toLowerCase()] ?? Number.parseInt(key, 10);
      if (key in moves) jump(moves[key]);
      else if (key.toLowerCase() === "n") nextNote();
      else if (viewers.includes(chosen)) show(move, chosen);
      else if (key === " " && !target.matches("button, summary")) play(!playing);
      else return;
      event.preventDefault();
    }

    function takeNotes(given) {
      noted = new Map(given.map((note) => [`${note.seat}/${note.turn_id}`, note.text]));
      notedMoves = given
        .map(({ seat, turn_id }) => ({ seat, move: summary.turn_frames[seat]?.[turn_id - 1] }))
        .filter((each) => each.move)
        .sort((a, b) => a.move - b.move);
      noteButton.hidden = !notedMoves.length;
    }

    if (last < 0) {
      stage.status(trouble, true);
      root.querySelector(".stage").hidden = true;
      return { setNotes() {} };
    }
    takeNotes(notes);
    // On a narrow screen the controls are fixed to its foot, and the page leaves room for them.
    let dockHeight = 0;
    new ResizeObserver(() => {
      dockHeight = Math.max(dockHeight, stage.dock.offsetHeight);
      document.body.style.setProperty("--dock-height", `${dockHeight}px`);
    }).observe(stage.dock);
    addEventListener("hashchange", () => location.hash.includes("move=") && followAddress());
    addEventListener("keydown", onKey);
    followAddress();
    return {
      setNotes(given) {
        takeNotes(given);
        show(move);
      },
    };
  };
})();
