import protobuf from 'protobufjs/minimal.js';

type Value = string | number | Uint8Array | undefined;

/** Encodes a protobuf message from its fields by number. A list is a repeated field, and bytes may be a message. */
export function message(fields: Record<number, Value | Value[]>): Uint8Array {
  const writer = protobuf.Writer.create();
  for (const [field, values] of Object.entries(fields)) {
    for (const value of [values].flat()) {
      if (typeof value === 'number') writer.uint32(Number(field) << 3).uint64(value);
      else if (value !== undefined) writer.uint32((Number(field) << 3) | 2).bytes(Buffer.from(value));
    }
  }
  return writer.finish();
}
