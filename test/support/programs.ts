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
  if (!path) throw new Error(missing([name]));
  return path;
}

/** Installs those that are missing, or exits with the names of their packages. */
export function requirePrograms(names: Program[]) {
  const absent = () => names.filter((name) => !find(name));
  const packages = (from: keyof Source) =>
    absent().flatMap((name) => (SOURCES[name] as Source)[from]?.split(" ") ?? []);
  const run = (command: string[]) =>
    spawnSync(command[0]!, command.slice(1), {
      stdio: "inherit",
      env: { ...process.env, DEBIAN_FRONTEND: "noninteractive" },
    });

  if (packages("debian").length > 0 && find("apt-get")) {
    const apt = [...(process.getuid?.() === 0 ? [] : ["sudo", "--non-interactive"]), "apt-get", "-qq"];
    run([...apt, "update"]);
    run([...apt, "install", "--yes", "--no-install-recommends", ...packages("debian")]);
  }
  const conda = ["micromamba", "mamba", "conda"].find(find);
  if (packages("conda").length > 0 && conda) {
    const verb = existsSync(join(CONDA_PREFIX, "conda-meta")) ? "install" : "create";
    run([
      conda,
      verb,
      "--yes",
      "--quiet",
      "--prefix",
      CONDA_PREFIX,
      "--override-channels",
      "-c",
      "conda-forge",
      ...packages("conda"),
    ]);
  }
  if (absent().length === 0) return;
  console.error(missing(absent()));
  process.exit(1);
}

function missing(names: Program[]) {
  const lines = names.map((name) => {
    const { debian, conda } = SOURCES[name] as Source;
    return `  ${name}: ${debian ? `the Debian package ${debian}` : `the conda-forge package ${conda} (installed for you if micromamba is on the PATH)`}`;
  });
  return `These programs are needed and could not be installed. Put them on the PATH:\n${lines.join("\n")}`;
}
