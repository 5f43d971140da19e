import { refusal } from "./errors.js";
import { ErrorReason } from "./gen/troupe/v1/errors_pb.js";
import { MAX_COLS, MAX_ROWS, MIN_COLS, MIN_ROWS } from "./limits.js";

export function checkSize(cols: number, rows: number): void {
  if (cols >= MIN_COLS && cols <= MAX_COLS && rows >= MIN_ROWS && rows <= MAX_ROWS) return;
  const allowed = `${MIN_COLS} to ${MAX_COLS} columns and ${MIN_ROWS} to ${MAX_ROWS} rows`;
  throw refusal(
    ErrorReason.INVALID_SIZE,
    `the size ${cols}x${rows} is out of range: a terminal has ${allowed}`,
  );
}
