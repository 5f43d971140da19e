import { followEvents, SnapshotFormat } from "../../../clients/sdk/index.js";
import { attach } from "../attachment.js";
import type { Bench } from "../bench.js";
import { figure } from "../figures.js";
import { timeCli } from "../processes.js";
import { interleave, timed } from "../sampling.js";
import { typeLetters } from "../typing.js";

export default async function* (bench: Bench) {
  const troupe = await bench.troupe();
  const tmux = await bench.tmux();
  const pane = await tmux?.shell();
  const [streamed, attached, scripted] = [await troupe.shell(), await troupe.shell(), await troupe.shell()];

  const { offset } = await troupe.client.sessions.readScreen({ sessionId: streamed });
  const events = followEvents(troupe.client, { sessionId: streamed, since: offset });
  const viewer = await bench.scope.own(
    () => attach(troupe.client, attached, SnapshotFormat.ANSI),
    (opened) => opened.close(),
  );
  await viewer.until((kind) => kind.case === "snapshot");
  const holds = (kind: any, letter: string) =>
    kind.case === "output" && Buffer.from(kind.value).includes(letter);
  const nextEvent = async (letter: string) => {
    while (!holds((await events.next()).value.kind, letter));
  };
  const sdk = (echo: (letter: string) => Promise<unknown>) => () =>
    typeLetters(async (letter) => (await timed(() => echo(letter))).ms);
  let words = 0;

  const samples = await interleave(
    {
      "troupe unary": sdk((letter) => Promise.all([troupe.send(streamed, letter), nextEvent(letter)])),
      "troupe attach": sdk((letter) => {
        viewer.type(letter);
        return viewer.until((kind) => kind.case === "event" && holds(kind.value.kind, letter));
      }),
      async "troupe cli"() {
        const word = `w${++words}w`;
        const script = `troupe send ${scripted} ${word}; troupe wait ${scripted} --text ${word} --timeout 10`;
        return (await timeCli(troupe, script)).ms;
      },
      tmux:
        tmux &&
        (async () => {
          await tmux.call("send-keys", "-t", pane!, "C-u");
          return typeLetters(async (letter, typed) => {
            const shown = `[[ $(tmux capture-pane -p -t ${pane}) == *"$ ${typed}"* ]]`;
            return (await tmux.time(`tmux send-keys -t ${pane} ${letter}; until ${shown}; do :; done`)).ms;
          });
        }),
    },
    { warmUp: 1, rounds: bench.pick(4, 1) },
  );
  await events.return(undefined);
  yield figure("Echo, SDK: `SendInput` and the event stream", samples, { of: "troupe unary" });
  yield figure("Echo, SDK: `Attach`", samples, { of: "troupe attach" });
  yield figure("Echo, CLI: `send`, then `wait`", samples, { of: "troupe cli" });
}
