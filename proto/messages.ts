// How a call's messages become bytes, on every protocol that Troupe speaks itself.
import {
  create,
  type DescMessage,
  type DescMethod,
  type MessageInitShape,
  toBinary,
} from "@bufbuild/protobuf";
import { Code, ConnectError } from "@connectrpc/connect";
import { errorMessage } from "./errors.js";

/** A message as its bytes, so that whoever passes it on need not decode it. */
export class Encoded {
  constructor(readonly bytes: Uint8Array) {}
}

export function methodPath(method: DescMethod): string {
  return `${method.parent.typeName}/${method.name}`;
}

export function encodeMessage<D extends DescMessage>(
  schema: D,
  value: MessageInitShape<D> | Encoded,
): Uint8Array {
  return value instanceof Encoded ? value.bytes : toBinary(schema, create(schema, value));
}

/** Fails as Connect's own transport does, so that all clients give one error for a value out of range. */
export function encodeRequest<D extends DescMessage>(schema: D, value: MessageInitShape<D>): Uint8Array {
  try {
    return encodeMessage(schema, value);
  } catch (error) {
    throw new ConnectError(`serialize binary: ${errorMessage(error)}`, Code.Internal);
  }
}
