// The stopwatch. It runs in every contender's page before the page's own scripts, and knows only xterm.js's
// public API. Times are on the page's clock, which starts when its navigation does.
(() => {
  /** Catches a change that came with neither a parse nor a message. */
  const POLL_MS = 4;
  /** The awaited text is followed at most by a line break and a prompt. Reading more would slow a flood. */
  const ROWS_ABOVE_CURSOR = 2;

  const terminal = () => window.troupe?.terminal ?? window.term;
  const rows = (first, last) => {
    const buffer = terminal().buffer.active;
    const row = (_, index) => buffer.getLine(buffer.baseY + first + index)?.translateToString(true) ?? "";
    return Array.from({ length: last - first + 1 }, row);
  };
  const hooked = new WeakSet();
  let awaited;
  let pressedAt;
  let connectedAt;

  function look() {
    const current = awaited && terminal();
    if (!current) return;
    if (!hooked.has(current)) {
      hooked.add(current);
      current.onWriteParsed(look);
    }
    const { cursorY } = current.buffer.active;
    const near = rows(Math.max(0, cursorY - ROWS_ABOVE_CURSOR), cursorY);
    if (near.some((row) => awaited.pattern.test(row))) awaited.finish(performance.now());
  }

  /** Starts looking for a pattern. `outcome` then resolves to the times, with no `shownAt` if it never showed. */
  function expect(source, patienceMs) {
    awaited?.finish();
    pressedAt = undefined;
    window.probe.outcome = new Promise((resolve) => {
      const poll = setInterval(look, POLL_MS);
      const limit = setTimeout(() => awaited.finish(), patienceMs);
      const finish = (shownAt) => {
        clearInterval(poll);
        clearTimeout(limit);
        awaited = undefined;
        resolve({ shownAt, pressedAt, connectedAt });
      };
      awaited = { pattern: new RegExp(source), finish };
    });
    look();
  }

  // A page may change its terminal without xterm.js's write queue, so the probe also looks after each message.
  const afterTask = new MessageChannel();
  let due = false;
  afterTask.port1.onmessage = () => {
    due = false;
    look();
  };
  const lookSoon = () => {
    if (!awaited || due) return;
    due = true;
    afterTask.port2.postMessage(null);
  };
  window.WebSocket = class extends WebSocket {
    constructor(...args) {
      super(...args);
      connectedAt ??= performance.now();
      this.addEventListener("message", lookSoon);
    }
  };

  // An event's own stamp includes the time for which a busy page kept it waiting.
  const pressed = (event) => {
    if (!["Control", "Shift"].includes(event.key)) pressedAt ??= event.timeStamp;
  };
  addEventListener("keydown", pressed, true);
  addEventListener("pointerdown", pressed, true);

  window.probe = { expect, terminal, screen: () => rows(0, terminal().rows - 1) };
  if (location.protocol === "http:") expect(sessionStorage.getItem("probe") ?? "^\\$ *$", 30_000);
})();
