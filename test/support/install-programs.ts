// Makes sure that the programs which the tests drive are there: installs them where it can, and else names them.
import { describeMissing, installPrograms, type Program, requirePrograms } from "./programs.js";

requirePrograms([
  "chromium",
  "curl",
  "fish",
  "git",
  "grpc_python_plugin",
  "jq",
  "less",
  "openssl",
  "ps",
  "ssh",
  "ssh-agent",
  "ssh-keygen",
  "tmux",
  "top",
  "vim",
  "zsh",
]);
// Only its unit parser is used.
if (process.platform === "linux") requirePrograms(["systemd-analyze"]);

// Few machines have a client for conda-forge, and each of these serves a test or two. CI skips none.
const FROM_CONDA: Program[] = ["actionlint", "grpcurl", "nginx", "prometheus", "sshd"];
if (process.env.CI) requirePrograms(FROM_CONDA);
const absent = installPrograms(FROM_CONDA);
if (absent.length > 0) console.warn(`${describeMissing(absent)}\nThe tests that drive them will be skipped.`);
