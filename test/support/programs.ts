import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import which from "which";

/** Where each program that the tests or the benchmark drive comes from. */
const SOURCES = {
  actionlint: { conda: "actionlint" },
  chromium: { debian: "chromium fonts-dejavu-core" },
  curl: { debian: "curl" },
  fish: { debian: "fish" },
  git: { debian: "git" },
  // With what Python needs to run the stubs that it makes.
  grpc_python_plugin: { debian: "protobuf-compiler-grpc python3-grpcio python3-protobuf" },
  grpcurl: { conda: "grpcurl" },
  jq: { debian: "jq" },
  ip: { debian: "iproute2" },
  less: { debian: "less" },
  // Servers come from conda-forge, since installing Debian's would start them for the whole machine.
  nginx: { conda: "nginx" },
  openssl: { debian: "openssl" },
  prometheus: { conda: "prometheus" },
  ps: { debian: "procps" },
  ssh: { debian: "openssh-client" },
  "ssh-agent": { debian: "openssh-client" },
  "systemd-analyze": { debian: "systemd" },
  "ssh-keygen": { debian: "openssh-client" },
  sshd: { conda: "openssh" },
  tmux: { debian: "tmux" },
  top: { debian: "procps" },
  ttyd: { conda: "ttyd" },
  unshare: { debian: "util-linux" },
  vim: { debian: "vim" },
  zellij: { conda: "zellij" },
  zsh: { debian: "zsh" },
} satisfies Record<string, Source>;

interface Source {
  debian?: string;
  conda?: string;
}

export type Program = keyof typeof SOURCES;

/** What comes from conda-forge stays inside the checkout. */
const CONDA_PREFIX = fileURLToPath(new URL("../../.programs", import.meta.url));

function find(name: string) {
  const path = [process.env.PATH, "/usr/sbin", join(CONDA_PREFIX, "bin")].join(delimiter);
  return (name === "chromium" && process.env.CHROMIUM) || which.sync(name, { path, nothrow: true });
}

/** A program's absolute path. */
export function program(name: Program) {
  const path = find(name);
  if (!path) throw new Error(describeMissing([name]));
  return path;
}

/** Whether a test that drives these can run. Only those from conda-forge may be missing: see install-programs.ts. */
export function isInstalled(...names: Program[]) {
  return names.every(find);
}

/** Installs what it can of those that are missing, and returns the rest. */
export function installPrograms(names: Program[]) {
  const absent = () => names.filter((name) => !find(name));
  const run = (command: string[]) =>
    spawnSync(command[0]!, command.slice(1), {
      stdio: "inherit",
      env: { ...process.env, DEBIAN_FRONTEND: "noninteractive" },
    });

  const fromDebian = packages(absent(), "debian");
  if (fromDebian.length > 0 && find("apt-get")) {
    const apt = [...(process.getuid?.() === 0 ? [] : ["sudo", "--non-interactive"]), "apt-get", "-qq"];
    run([...apt, "update"]);
    run([...apt, "install", "--yes", "--no-install-recommends", ...fromDebian]);
  }
  const fromConda = packages(absent(), "conda");
  const conda = ["micromamba", "mamba", "conda"].find(find);
  if (fromConda.length > 0 && conda) {
    const verb = existsSync(join(CONDA_PREFIX, "conda-meta")) ? "install" : "create";
    const channel = ["--override-channels", "-c", "conda-forge"];
    run([conda, verb, "--yes", "--quiet", "--prefix", CONDA_PREFIX, ...channel, ...fromConda]);
  }
  return absent();
}

/** Installs those that are missing, or exits with the names of their packages. */
export function requirePrograms(names: Program[]) {
  const absent = installPrograms(names);
  if (absent.length === 0) return;
  console.error(describeMissing(absent));
  process.exit(1);
}

function packages(names: Program[], from: keyof Source) {
  return [...new Set(names.flatMap((name) => (SOURCES[name] as Source)[from]?.split(" ") ?? []))];
}

export function describeMissing(names: Program[]) {
  const [debian, conda] = [packages(names, "debian").join(" "), packages(names, "conda").join(" ")];
  return [
    `These programs are not on the PATH, and could not be installed: ${names.join(", ")}.`,
    debian && `  On Debian: sudo apt-get install --no-install-recommends ${debian}`,
    conda && `  From conda-forge, installed for you once micromamba, mamba or conda is on the PATH: ${conda}`,
  ]
    .filter(Boolean)
    .join("\n");
}
