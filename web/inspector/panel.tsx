import { createClient, type Transport } from "@connectrpc/connect";
import { type ReactElement, useEffect, useState } from "react";
import { type Actor, InspectService } from "../../proto/gen/troupe/v1/inspect_pb.js";

export interface InspectorProps {
  readonly transport: Transport;
  /** The tab whose actor is selected at first. */
  readonly tabId?: string;
  onClose(): void;
}

export default function InspectorPanel({ transport, onClose }: InspectorProps): ReactElement {
  const [actors, setActors] = useState<Actor[]>([]);
  useEffect(() => {
    createClient(InspectService, transport)
      .listActors({})
      .then((response) => setActors(response.actors), reportError);
  }, [transport]);
  return (
    <section aria-label="Inspector">
      <button type="button" onClick={onClose}>
        Close inspector
      </button>
      <ul>
        {actors.map((actor) => (
          <li key={actor.id}>{`${actor.id}: ${actor.states.join(", ")}`}</li>
        ))}
      </ul>
    </section>
  );
}
