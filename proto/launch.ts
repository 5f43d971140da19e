// What dist/daemon.js exports. The CLI loads it lazily, and knows it by these types alone.

/** How to listen. What is absent comes from config.toml. */
export interface DaemonOptions {
  /** 0 means any free port. Absent means the one used last. */
  readonly port?: number;
  readonly host?: string;
  /** Allows plain HTTP beyond loopback. */
  readonly insecureHttp?: boolean;
  /** PEM files. */
  readonly tlsCert?: string;
  readonly tlsKey?: string;
}

export interface RunningDaemon {
  /** HOST:PORT. */
  readonly address: string;
  readonly socket: string;
  /** The owner's token. */
  readonly token: string;
  /** Resolves once the daemon has ended, by `close` or by a Shutdown call. */
  readonly closed: Promise<void>;
  /** Ends the daemon and leaves its sessions running. Idempotent. */
  close(): Promise<void>;
}

export type StartDaemon = (options: DaemonOptions) => Promise<RunningDaemon>;

/** The name of the error with which a start fails when the home already has a daemon. */
export const ALREADY_RUNNING: string = "AlreadyRunning";
