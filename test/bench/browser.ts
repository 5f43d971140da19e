import { type Browser, chromium } from "playwright-core";
import { program } from "../support/programs.js";
import type { Scope } from "./scope.js";

/** The run's one Chromium, started when a case first needs it. */
export function sharedBrowser(scope: Scope) {
  let started: Promise<Browser> | undefined;
  const launch = () =>
    chromium.launch({
      executablePath: program("chromium"),
      args: [
        // WebGL drawn in software would use the cores that are being measured, so every page draws with the DOM.
        "--disable-gpu",
        "--disable-3d-apis",
        // A peer's page may ask a third party for something. Nothing leaves the machine, or is waited for.
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
      ],
      handleSIGINT: false,
      handleSIGTERM: false,
      handleSIGHUP: false,
    });
  return () => {
    started ??= scope.own(launch, (browser) => browser.close());
    return started;
  };
}
