// Settles which of a browser's tabs plays a seat. A duplicated tab has the same key as its original.
"use strict";

/**
 * The server gives a seat to the connection that came last. That may be another tab, or an attempt
 * of this one's that arrived late. Only another tab can answer for it, so the rest are taken back.
 */
function seatTabs(key) {
  const ASK_MS = 700;
  const channel = new BroadcastChannel(`seat ${key}`);
  let playing = true;
  let onAnswer = null;

  channel.onmessage = ({ data }) => {
    if (data === "who plays?" && playing) channel.postMessage("this tab");
    if (data === "this tab") onAnswer?.();
  };

  return {
    /** Resolves once no other tab plays the seat. `elsewhere(takeBack)` hears that one does. */
    whenFree(elsewhere) {
      playing = false;
      return new Promise((resolve) => {
        let answered = true;
        let told = false;
        const asking = setInterval(ask, ASK_MS);

        function takeBack() {
          clearInterval(asking);
          [playing, onAnswer] = [true, null];
          resolve();
        }

        function ask() {
          if (!answered) return takeBack();
          answered = false;
          channel.postMessage("who plays?");
        }

        onAnswer = () => {
          if (!told) elsewhere(takeBack);
          answered = told = true;
        };
        ask();
      });
    },

    /** This tab has no more use for the seat. */
    close: () => channel.close(),
  };
}
