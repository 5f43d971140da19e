// Makes sure that the programs which the tests drive are there: installs them where it can, and else names them.
import { requirePrograms } from "./programs.js";

requirePrograms([
  "actionlint",
  "chromium",
  "curl",
  "fish",
  "git",
  "grpc_python_plugin",
  "grpcurl",
  "jq",
  "less",
  "nginx",
  "openssl",
  "prometheus",
  "ps",
  "ssh",
  "ssh-agent",
  "ssh-keygen",
  "sshd",
  "tmux",
  "top",
  "vim",
  "zsh",
]);
// Only its unit parser is used.
if (process.platform === "linux") requirePrograms(["systemd-analyze"]);
