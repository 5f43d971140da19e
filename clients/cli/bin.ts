#!/usr/bin/env node
// The executable. It and dist/quick.cjs are built as CommonJS, since starting the loader of ES modules
// would take a fifth of a quick command's time.
import { QUICK_COMMANDS } from "./quick-commands.js";

if ((QUICK_COMMANDS as readonly unknown[]).includes(process.argv[2])) require("./quick.cjs");
else void import("./troupe.js" as string);
