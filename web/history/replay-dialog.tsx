import { createClient } from "@connectrpc/connect";
import { Pause, Play, SkipBack, SkipForward } from "lucide-react";
import { type KeyboardEvent, type ReactElement, useEffect, useMemo, useRef, useState } from "react";
import { errorMessage } from "../../proto/errors.js";
import { ReplayService } from "../../proto/gen/troupe/page/v1/replay_pb.js";
import { throwIfRefused } from "../link/connection.js";
import { useStore } from "../store.js";
import { labelOf } from "../tabs/session-facts.js";
import type { Workspace } from "../tabs/workspace.js";
import { Dialog, DialogTitle } from "../ui/dialog.js";
import { IconButton } from "../ui/icon-button.js";
import { clockOf } from "./describe.js";
import { replayed } from "./open.js";
import { Player } from "./player.js";
import { ReplayScreen } from "./replay-screen.js";

const SPEEDS: readonly number[] = [0.5, 1, 2, 4, 8, 16];
/** An arrow key's step, as in video players. */
const STEP_MS: number = 5000;

export default function ReplayDialog({ workspace }: { workspace: Workspace }): ReactElement {
  const { connection, catalog } = workspace.services;
  const { sessionId, offset } = useStore(replayed, (now) => now);
  const name = useStore(catalog, ({ sessions }) => labelOf(sessions.get(sessionId)));
  const box = useRef<HTMLDivElement>(null);
  const [player, setPlayer] = useState<Player>();
  const [message, setMessage] = useState("Reading the session…");

  useEffect(() => {
    const screen = new ReplayScreen(box.current as HTMLElement);
    const closing = new AbortController();
    let opened: Player | undefined;
    const open = async (): Promise<void> => {
      const timeline = await connection.persist(
        closing.signal,
        (transport, signal) => createClient(ReplayService, transport).getTimeline({ sessionId }, { signal }),
        throwIfRefused,
      );
      if (closing.signal.aborted) return;
      if (!timeline?.end) throw new Error("nothing of it is retained");
      opened = new Player(connection, sessionId, timeline, screen.emulator);
      opened.seekOffset(offset);
      opened.play();
      setPlayer(opened);
    };
    open().catch((error) => setMessage(`It cannot be replayed: ${errorMessage(error)}.`));
    return () => {
      closing.abort();
      opened?.close();
      screen.dispose();
    };
  }, [connection, sessionId, offset]);

  return (
    <Dialog label="Replay" className="replay">
      <div className="replay-content">
        <DialogTitle close="Close replay">Replay of {name}</DialogTitle>
        <div ref={box} className="replay-screen" />
        {player ? <Controls player={player} /> : <p role="status">{message}</p>}
      </div>
    </Dialog>
  );
}

function Controls({ player }: { player: Player }): ReactElement {
  const { playing, speed, skipIdle, position, seeking, timeMs, command, error } = useStore(
    player.state,
    (state) => state,
  );
  const { length, timeline } = player;
  const slider = useRef<HTMLInputElement>(null);
  useEffect(() => slider.current?.focus(), []);
  const ticks = useMemo(() => {
    const places = timeline.commands.map((each) => player.positionOf(each, skipIdle) / (length || 1));
    return [...new Set(places.map((place) => `M${Math.round(place * 1000)} 0v1`))].join("");
  }, [player, timeline, length, skipIdle]);

  const toggle = (): void => (playing ? player.pause() : player.play());
  const keys: Record<string, () => void> = {
    " ": toggle,
    ArrowLeft: () => player.seek(position - STEP_MS),
    ArrowRight: () => player.seek(position + STEP_MS),
    ArrowUp: () => player.jump(-1),
    ArrowDown: () => player.jump(1),
    Home: () => player.seekOffset(0n),
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const act = keys[event.key];
    if (act) event.preventDefault();
    act?.();
  };
  const time = `${clockOf(position)} / ${clockOf(length)}`;

  return (
    <div className="replay-controls" aria-busy={seeking}>
      <div className="replay-track">
        <svg viewBox="0 0 1000 1" preserveAspectRatio="none" aria-hidden="true">
          <path d={ticks} />
        </svg>
        <input
          ref={slider}
          type="range"
          aria-label="Position"
          aria-valuetext={time}
          max={length}
          value={Math.round(position)}
          onChange={({ target }) => player.seek(target.valueAsNumber)}
          onKeyDown={onKeyDown}
        />
      </div>
      <div className="replay-buttons">
        <IconButton icon={SkipBack} label="Previous command" hint="Up" onClick={() => player.jump(-1)} />
        <IconButton
          icon={playing ? Pause : Play}
          label={playing ? "Pause" : "Play"}
          hint="Space"
          onClick={toggle}
        />
        <IconButton icon={SkipForward} label="Next command" hint="Down" onClick={() => player.jump(1)} />
        <span className="replay-time">{time}</span>
        <code className="clipped replay-command">{command?.text}</code>
        <span className="replay-time">{timeMs > 0 && new Date(timeMs).toLocaleString()}</span>
        <label>
          <input type="checkbox" checked={skipIdle} onChange={() => player.setSkipIdle(!skipIdle)} /> Skip
          idle time
        </label>
        <select
          aria-label="Speed"
          value={speed}
          onChange={({ target }) => player.state.update({ speed: Number(target.value) })}
        >
          {SPEEDS.map((each) => (
            <option key={each} value={each}>
              {each}×
            </option>
          ))}
        </select>
      </div>
      <p className="aside" role="status">
        {error
          ? `The replay stopped: ${error}.`
          : timeline.expired && "Some of this session is no longer retained."}
      </p>
    </div>
  );
}
