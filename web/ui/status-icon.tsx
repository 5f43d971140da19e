import { Circle, CircleDashed, CircleHelp, CircleStop, CircleX, type LucideIcon, Unplug } from "lucide-react";
import type { ReactElement } from "react";
import type { Tone } from "./tab-status.js";

const ICONS: Record<Tone, LucideIcon> = {
  live: Circle,
  busy: CircleDashed,
  disconnected: Unplug,
  ended: CircleStop,
  failed: CircleX,
  lost: CircleHelp,
};

/** States differ in shape as well as in colour. */
export function StatusIcon({ tone }: { tone: Tone }): ReactElement {
  const Icon = ICONS[tone];
  return <Icon className="status-icon" data-tone={tone} size={13} aria-hidden />;
}
