import type { RetryOptions } from "../sdk/retry.js";
import { note } from "./print.js";

/**
 * For a command that outlasts a restart of the daemon. It waits and does not start one, which would
 * take the place of the `troupe serve` that the user is about to run.
 */
export const PATIENTLY: RetryOptions = {
  patienceMs: Infinity,
  onOutage: () => note("lost the daemon; waiting for it to return"),
};
