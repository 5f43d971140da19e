import { MIB } from "../../proto/limits.js";

/** Room for the largest batch. Only the part that has been written takes memory. */
const BLOCK_BYTES: number = 8 * MIB;
/** Enough for one flood. */
const MAX_SPARE_BLOCKS: number = 3;
const SPARE_MS: number = 5000;

/** Blocks that any session may use again. They are let go once no flood has needed one for a while. */
const spare: Buffer[] = [];
const spareTimer: NodeJS.Timeout = setTimeout(() => spare.splice(0), SPARE_MS).unref();

interface Block {
  readonly bytes: Buffer;
  used: number;
  /** The journal's offset after its last byte. */
  end: number;
}

/**
 * Holds a flood's output until the screen is done with it, in blocks that are used again.
 * A buffer for each read would have the collector run all the time.
 */
export class FloodStore {
  /** Oldest first. */
  private readonly blocks: Block[] = [];
  private expected: number = 0;

  /** Copies output that ends at the offset `end`. The copy is good until `release` reaches that. */
  copy(bytes: Uint8Array, end: number): Buffer {
    let block = this.blocks.at(-1);
    if (!block || block.used + Math.max(bytes.length, this.expected) > BLOCK_BYTES) {
      block = { bytes: spare.pop() ?? Buffer.allocUnsafeSlow(BLOCK_BYTES), used: 0, end };
      this.blocks.push(block);
    }
    this.expected = 0;
    block.bytes.set(bytes, block.used);
    block.used += bytes.length;
    block.end = end;
    return block.bytes.subarray(block.used - bytes.length, block.used);
  }

  /** Makes the next `length` bytes lie side by side. */
  expect(length: number): void {
    this.expected = length;
  }

  /** Nothing refers any more to the output before `offset`. */
  release(offset: number): void {
    while (this.blocks[0] && this.blocks[0].end <= offset) {
      const { bytes } = this.blocks.shift() as Block;
      if (spare.length < MAX_SPARE_BLOCKS) spare.push(bytes);
      spareTimer.refresh();
    }
  }
}
