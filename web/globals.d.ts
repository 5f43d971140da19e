declare module "*.css";

interface Window {
  /** For the browser's devtools, and for scripts. */
  troupe: {
    /** The active tab's terminal. */
    readonly terminal: import("@xterm/xterm").Terminal | undefined;
    /** The page's tab actors in the order of their tabs, each followed by its clipboard attempts. */
    readonly actors: import("xstate").AnyActorRef[];
  };
}
