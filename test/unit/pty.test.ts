import { create } from "@bufbuild/protobuf";
import { expect, onTestFinished, test, vi } from "vitest";
import { Pty } from "../../daemon/host/pty.js";
import { LaunchSchema } from "../../proto/gen/troupe/host/v1/host_pb.js";
import { SizeSchema } from "../../proto/gen/troupe/v1/session_pb.js";

test("the last output comes before the exit, however long the host is kept from reading it", async () => {
  let now = 0;
  const clock = vi.spyOn(performance, "now").mockImplementation(() => ++now * 1000);
  onTestFinished(() => clock.mockRestore());
  const launch = create(LaunchSchema, {
    file: "/bin/sh",
    args: ["-c", "stty -echo; printf first; read _; printf last"],
    cwd: "/",
  });
  let output = "";
  await new Promise((exit) => {
    const pty = new Pty(launch, create(SizeSchema, { cols: 80, rows: 24 }), {
      output(bytes) {
        output += bytes;
        pty.pause();
        pty.write(Buffer.from("\n"));
      },
      exit,
    });
  });
  expect(output).toBe("firstlast");
});
