import type { Connection } from "./connection.js";

/** How soon after the user is done the page reloads. */
const CHECK_MS: number = 500;

/** Reloads, as soon as `mayReload` allows, if a daemon that the page reconnects to serves another build. */
export function reloadOnUpgrade(connection: Connection, mayReload: () => boolean): void {
  // Its name holds a hash of all the page's code.
  const script = document.querySelector("script[src]")?.getAttribute("src") ?? "";
  let { transport } = connection.state.get();
  let timer: number | undefined;

  connection.state.subscribe(async () => {
    const previous = transport;
    transport = connection.state.get().transport;
    if (!previous || previous === transport) return;
    const served = await fetch("/")
      .then((response) => (response.ok ? response.text() : ""))
      .catch(() => "");
    if (!served || served.includes(script)) return;
    timer ??= setInterval(() => {
      if (connection.state.get().status !== "connected" || !mayReload()) return;
      clearInterval(timer);
      location.reload();
    }, CHECK_MS);
  });
}
