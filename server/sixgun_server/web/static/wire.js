// A socket that connects again until the server says that it is over, or refuses for good.
"use strict";

/**
 * `trouble(text, final)` hears of failures. `greet` gives each connection's first message.
 * `displaced()` hears that another connection has taken over, and resolves when this may return.
 *
 * A dead connection can look open for minutes, so silence counts as a loss. A socket that greets
 * pings the server, and the server sends a pong unasked to any other.
 */
function wire(path, { greet, hear, trouble, displaced }) {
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
    if (greet) send({ ping: true });
    silence ??= setTimeout(lose, SILENCE_MS);
  }

  function endSilence() {
    clearTimeout(silence);
    silence = null;
  }

  function hangUp() {
    clearInterval(pinging);
    endSilence();
    socket.onopen = socket.onmessage = socket.onclose = null;
    socket.close();
  }

  function lose() {
    hangUp();
    if (final) return;
    trouble(`${Sixgun.capital(why)}. Trying again…`, false);
    setTimeout(connect, pauseMs * (1 + Math.random()));
    pauseMs = Math.min(pauseMs * 1.5, 5000);
  }

  function connect() {
    why = "the connection was lost";
    socket = new WebSocket(address);
    if (greet) socket.onopen = () => send(greet());
    pinging = setInterval(ping, PING_MS);
    socket.onmessage = ({ data }) => {
      const message = JSON.parse(data);
      endSilence();
      if (message.pong) return;
      if (message.displaced) {
        hangUp();
        displaced().then(connect);
        return;
      }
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
