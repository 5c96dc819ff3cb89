// A socket that dials again until the server says that it is over, or refuses for good.
"use strict";

/** `greet` gives each connection's first message, if any. `trouble(text, final)` hears of failures. */
function wire(path, { greet, hear, trouble }) {
  const address = `${location.protocol.replace("http", "ws")}//${location.host}${path}`;
  let socket;
  let pauseMs = 500;

  function dial() {
    let why = "the connection was lost";
    let final = false;
    socket = new WebSocket(address);
    socket.onopen = () => greet && socket.send(JSON.stringify(greet()));
    socket.onmessage = ({ data }) => {
      const message = JSON.parse(data);
      if (message.error) {
        why = message.error;
        final = !message.retry;
        if (final) trouble(`${Sixgun.capital(why)}.`, true);
        return;
      }
      pauseMs = 500;
      final = Boolean(message.over);
      hear(message);
    };
    socket.onclose = () => {
      if (final) return;
      trouble(`${Sixgun.capital(why)}. Trying again…`, false);
      setTimeout(dial, pauseMs * (1 + Math.random()));
      pauseMs = Math.min(pauseMs * 1.5, 5000);
    };
  }

  dial();
  return {
    send(message) {
      if (socket.readyState !== WebSocket.OPEN) throw new Error("the connection is down");
      socket.send(JSON.stringify(message));
    },
  };
}
