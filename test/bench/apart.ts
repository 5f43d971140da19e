// A client of Troupe in a process of its own, so that the caller's work and collections are not in its times.
import { fork, type Serializable } from "node:child_process";
import { once } from "node:events";

/** Its own collections would otherwise take both cores from what is measured, at a time of V8's choosing. */
const QUIET_COLLECTOR = ["--single-threaded-gc", "--no-memory-reducer"];

/** Starts `script`, which calls `answerCaller` once it is ready. */
export async function startApart(script: string, args: string[]) {
  const child = fork(script, args, { execArgv: [...QUIET_COLLECTOR, "--import", "tsx"] });
  const gone = new AbortController();
  child.once("exit", () => gone.abort(new Error(`${script} has ended`)));
  const answer = async () => (await once(child, "message", gone))[0];
  await answer();
  return {
    ask(question: Serializable) {
      child.send(question);
      return answer();
    },
    close: () => void child.kill(),
  };
}

export function answerCaller<Question>(answer: (question: Question) => Promise<Serializable>) {
  process.on("disconnect", () => process.exit());
  process.on("message", async (question) => process.send!(await answer(question as Question)));
  process.send!("ready");
}
