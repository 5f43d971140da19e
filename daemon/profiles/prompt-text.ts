import { refusal } from "../../proto/errors.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import { MAX_PROMPT_BYTES, MIB } from "../../proto/limits.js";

/** A prompt as it is sent: trimmed, with LF line endings, and with nothing that an agent could take for a key. */
export function cleanPrompt(text: string): string {
  const size = Buffer.byteLength(text);
  if (size > MAX_PROMPT_BYTES) {
    throw refusal(
      ErrorReason.LIMIT_EXCEEDED,
      `A prompt has at most ${MAX_PROMPT_BYTES / MIB} MiB; this has ${size} bytes.`,
    );
  }
  const clean = text.trim().replace(/\r\n?/g, "\n");
  const control = /[^\P{Cc}\n\t]/u.exec(clean);
  if (!control) return clean;
  const code = control[0].charCodeAt(0).toString(16).toUpperCase().padStart(4, "0");
  const line = clean.slice(0, control.index).split("\n").length;
  throw refusal(
    ErrorReason.INVALID_REQUEST,
    `The prompt has the control character U+${code} in line ${line}, which an agent would take for a key.`,
  );
}
