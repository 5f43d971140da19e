// The limits that clients and the daemon must agree on. docs/configuration.md lists them for users.

export const KIB: number = 1024;
export const MIB: number = 1024 * KIB;

export const DEFAULT_COLS: number = 120;
export const DEFAULT_ROWS: number = 40;
/** A wide character needs two columns. */
export const MIN_COLS: number = 2;
export const MIN_ROWS: number = 1;
/** Twice what an 8K display shows in a readable font. */
export const MAX_COLS: number = 1000;
export const MAX_ROWS: number = 1000;
export const SCROLLBACK_ROWS: number = 10_000;

/** One input operation, such as a paste, which is held whole so that nothing lands inside it. */
export const MAX_INPUT_BYTES: number = 16 * MIB;
/** A command line: half of what a shell's report of it may take. */
export const MAX_COMMAND_BYTES: number = 512 * KIB;
/** A prompt: about what a model's whole context holds. */
export const MAX_PROMPT_BYTES: number = MIB;
/** An image for an agent: a lossless screenshot of the largest displays. */
export const MAX_IMAGE_BYTES: number = 16 * MIB;
/** One request: the largest input, grown by a third as JSON's base64, with room to spare. */
export const MAX_MESSAGE_BYTES: number = 24 * MIB;

/** How long a session's processes have to end by themselves before they are killed. */
export const DEFAULT_GRACE_MS: number = 3000;
export const MAX_GRACE_MS: number = 60_000;

/** Each holds three descriptors and a thread in the host; macOS has 511 terminals and Linux 4,096. */
export const MAX_LIVE_SESSIONS: number = 2000;
/** A session's name, a request id or a client id. */
export const MAX_NAME_CHARS: number = 200;
/** The reason that a request gives for the ledger. */
export const MAX_REASON_CHARS: number = 2000;
