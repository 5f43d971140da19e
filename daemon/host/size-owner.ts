import type { Viewport } from "../../proto/gen/troupe/v1/attach_pb.js";
import type { Size } from "../../proto/gen/troupe/v1/session_pb.js";
import { checkSize } from "../../proto/sizes.js";

interface Seat {
  viewport: Viewport;
  /** When it last typed or took focus, as a count. Zero if it has not since the last explicit resize. */
  claim: number;
}

/**
 * Gives a session's size to the visible viewer that last typed or took focus. It checks sizes
 * although the daemon has: a vast one in a journal would exhaust every host that replays it.
 */
export class SizeOwner {
  private readonly seats: Map<object, Seat> = new Map();
  private claims: number = 0;

  constructor(private readonly resize: (size: Size) => void) {}

  report(viewer: object, viewport: Viewport): void {
    if (viewport.size) checkSize(viewport.size.cols, viewport.size.rows);
    const before = this.seats.get(viewer);
    this.seats.set(viewer, { viewport, claim: before?.claim ?? 0 });
    const [was, is] = [before?.viewport.size, viewport.size];
    // A window that is being resized is in use, even if it has not been typed into.
    const dragged = was !== undefined && (was.cols !== is?.cols || was.rows !== is?.rows);
    if (viewport.focus || (dragged && !this.owner())) this.claim(viewer);
    this.follow();
  }

  claim(viewer: object): void {
    const seat = this.seats.get(viewer);
    if (!seat?.viewport.visible || (seat.claim > 0 && seat.claim === this.claims)) return;
    seat.claim = ++this.claims;
    this.follow();
  }

  leave(viewer: object): void {
    if (this.seats.delete(viewer)) this.follow();
  }

  /** Sets a size that holds until a viewer claims it again. */
  override(size: Size): void {
    checkSize(size.cols, size.rows);
    for (const seat of this.seats.values()) seat.claim = 0;
    this.resize(size);
  }

  private owner(): Seat | undefined {
    let owner: Seat | undefined;
    for (const seat of this.seats.values()) {
      if (seat.viewport.visible && seat.viewport.size && seat.claim > (owner?.claim ?? 0)) owner = seat;
    }
    return owner;
  }

  private follow(): void {
    const size = this.owner()?.viewport.size;
    if (size) this.resize(size);
  }
}
