import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";
import type { Job } from "./job.js";

/** JSON's escapes are among systemd's, which also expands % in every setting. */
function quote(text: string): string {
  return JSON.stringify(text).replaceAll("%", "%%");
}

function execStart({ command }: Job): string {
  // systemd refuses these in a program's own path, and expands $ only in arguments.
  const words = /["'\\$\x00-\x1f]/.test(command[0] as string) ? ["/usr/bin/env", ...command] : command;
  return `ExecStart=${words.map((word) => quote(word).replaceAll("$", "$$$$")).join(" ")}`;
}

export function file(name: string): string {
  const { XDG_CONFIG_HOME: config = "" } = process.env;
  return join(isAbsolute(config) ? config : join(homedir(), ".config"), "systemd/user", `${name}.service`);
}

export function write(job: Job): string {
  const variables = Object.entries(job.variables).map((entry) => `Environment=${quote(entry.join("="))}`);
  return `[Unit]
Description=Troupe
# A daemon that cannot start at all is given up on.
StartLimitIntervalSec=60
StartLimitBurst=20

[Service]
${[execStart(job), ...variables].join("\n")}
WorkingDirectory=/
# Not after "troupe shutdown", which exits 0.
Restart=on-failure
RestartSec=500ms
# The host and its sessions are in this unit too, and must outlive the daemon and each other.
KillMode=process
OOMPolicy=continue
TasksMax=infinity

[Install]
WantedBy=default.target
`;
}

export function runs(text: string, job: Job): boolean {
  return text.includes(execStart(job));
}

export function start(name: string): string[] {
  return [
    "systemctl --user daemon-reload",
    `systemctl --user enable ${name}`,
    `systemctl --user restart ${name}`,
    "loginctl enable-linger  # or else your last logout ends every session",
  ];
}
