import { create, type MessageInitShape } from "@bufbuild/protobuf";
import {
  type ReadScreenRequest,
  ReadScreenRequestSchema,
  type ReadScreenResponseSchema,
} from "../../proto/gen/troupe/v1/screen_pb.js";
import type { Emulator } from "../terminal/emulator.js";
import { finish } from "../terminal/finish.js";
import { readScreen } from "../terminal/read-screen.js";
import type { Screen } from "./screen.js";

export type ScreenText = MessageInitShape<typeof ReadScreenResponseSchema>;

/** The screen as text, after all events so far. */
export async function screenText(
  screen: Screen,
  request: ReadScreenRequest,
  patient: boolean = false,
): Promise<ScreenText> {
  function* job(emulator: Emulator, offset: number): Generator<void, ScreenText> {
    return Object.assign(yield* readScreen(emulator, request), { offset: BigInt(offset) });
  }
  return request.history ? screen.run(job, patient) : screen.scan(job, patient);
}

export function viewportLines(emulator: Emulator): string[] {
  return finish(readScreen(emulator, create(ReadScreenRequestSchema))).lines ?? [];
}
