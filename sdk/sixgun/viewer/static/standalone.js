// Starts the replay that a self-contained page carries. Its parts are gzip, in base64.
"use strict";

(async () => {
  const { summary, notes, log, pages } = JSON.parse(document.getElementById("replay").textContent);

  function unpack(text) {
    const bytes = Uint8Array.from(atob(text), (char) => char.charCodeAt(0));
    return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")));
  }

  const file = new Blob([await unpack(log).arrayBuffer()], { type: "application/octet-stream" });
  Sixgun.replay(document.getElementById("viewer"), {
    summary,
    notes,
    page: (viewer, number) => unpack(pages[viewer][number]).json(),
    download: URL.createObjectURL(file),
  });
})();
