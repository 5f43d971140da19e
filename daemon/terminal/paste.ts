const ESC: number = 0x1b;
const CR: number = 0x0d;
const LF: number = 0x0a;
const START: Uint8Array = new TextEncoder().encode("\x1b[200~");
const END: Uint8Array = new TextEncoder().encode("\x1b[201~");

/**
 * Frames `data` as a terminal frames a paste: each line ending becomes a carriage
 * return. Inside brackets ESC is dropped, so that the text cannot end the paste early.
 */
export function framePaste(data: Uint8Array, bracketed: boolean): Uint8Array {
  const framed = new Uint8Array(START.length + data.length + END.length);
  framed.set(START);
  let length = START.length;
  for (let index = 0; index < data.length; index++) {
    const byte = data[index] as number;
    if ((byte === LF && data[index - 1] === CR) || (byte === ESC && bracketed)) continue;
    framed[length++] = byte === LF ? CR : byte;
  }
  framed.set(END, length);
  return bracketed ? framed.subarray(0, length + END.length) : framed.subarray(START.length, length);
}
