// Makes sure that the programs which the tests drive are there: installs them where it can, and else names them.
import { requirePrograms } from "./programs.js";

requirePrograms([
  "chromium",
  "curl",
  "fish",
  "git",
  "grpc_python_plugin",
  "grpcurl",
  "jq",
  "less",
  "openssl",
  "ps",
  "ssh-agent",
  "tmux",
  "top",
  "vim",
  "zsh",
]);
