import { expect } from "vitest";
import { Code, ConnectError, ErrorReason, errorReason } from "../../clients/sdk/index.js";

/** Asserts that a call fails with this code and reason, and a message that names the cause. */
export async function expectRefusal(
  call: Promise<unknown>,
  code: keyof typeof Code,
  reason: keyof typeof ErrorReason,
  message: string | RegExp = "",
) {
  const error = await call.then(
    () => expect.unreachable("the call succeeded"),
    (thrown) => ConnectError.from(thrown),
  );
  expect([Code[error.code], ErrorReason[errorReason(error)]], error.rawMessage).toEqual([code, reason]);
  expect(error.rawMessage).toMatch(message);
}
