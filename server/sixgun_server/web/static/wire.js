// A socket that connects again until the server says that it is over, or refuses for good.
"use strict";

/**
 * `trouble(text, final)` hears of failures. `greet` gives each connection's first message. A socket
 * that greets also pings, since a dead connection can look open for minutes.
 */
function wire(path, { greet, hear, trouble }) {
  const PING_MS = 3000;
  const SILENCE_MS = 6000;
  const address = `${location.protocol.replace("http", "ws")}//${location.host}${path}`;
  let socket, pinging, silence, why, final;
  let pauseMs = 500;

  function send(message) {
    if (socket.readyState !== WebSocket.OPEN) return;
    socket.send(JSON.stringify(message));
  }

  function ping() {
    send({ ping: true });
    silence ??= setTimeout(lose, SILENCE_MS);
  }

  function endSilence() {
    clearTimeout(silence);
    silence = null;
  }

  function lose() {
    clearInterval(pinging);
    endSilence();
    socket.onopen = socket.onmessage = socket.onclose = null;
    socket.close();
    if (final) return;
    trouble(`${Sixgun.capital(why)}. Trying again…`, false);
    setTimeout(connect, pauseMs * (1 + Math.random()));
    pauseMs = Math.min(pauseMs * 1.5, 5000);
  }

  function connect() {
    why = "the connection was lost";
    socket = new WebSocket(address);
    if (greet) {
      socket.onopen = () => send(greet());
      pinging = setInterval(ping, PING_MS);
    }
    socket.onmessage = ({ data }) => {
      const message = JSON.parse(data);
      endSilence();
      if (message.pong) return;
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
    socket.onclose = lose;
  }

  connect();
  // What is sent may be lost. Only the server's reply says that it arrived.
  return { send };
}
