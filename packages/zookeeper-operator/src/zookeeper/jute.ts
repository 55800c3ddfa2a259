// ZooKeeper's wire encoding: big-endian numbers, and byte strings led by their length.

export function int32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeInt32BE(value);
  return bytes;
}

export function int64(value: bigint): Buffer {
  const bytes = Buffer.alloc(8);
  bytes.writeBigInt64BE(value);
  return bytes;
}

export const FALSE = Buffer.of(0);

/** A string or buffer; undefined is null, which the server tells from empty. */
export function sized(value: string | Buffer | undefined): Buffer {
  if (value === undefined) return int32(-1);
  const bytes = Buffer.from(value);
  return Buffer.concat([int32(bytes.length), bytes]);
}

export function frame(parts: Buffer[]): Buffer {
  return sized(Buffer.concat(parts));
}

/** The string at the start of `bytes`. Null reads as empty. */
export function readString(bytes: Buffer): string {
  return bytes.toString('utf8', 4, 4 + Math.max(bytes.readInt32BE(), 0));
}

/** Four times ZooKeeper's own default limit. */
const MAX_FRAME = 4 * 1024 * 1024;

/** The bodies of the frames in a stream, however it is split. */
export async function* frames(stream: AsyncIterable<Buffer>): AsyncGenerator<Buffer, void> {
  let pending: Buffer = Buffer.alloc(0);
  for await (const chunk of stream) {
    pending = Buffer.concat([pending, chunk]);
    while (pending.length >= 4) {
      const length = pending.readInt32BE();
      if (length < 0 || length > MAX_FRAME) throw new Error("the reply is not in ZooKeeper's protocol");
      if (pending.length < 4 + length) break;
      yield pending.subarray(4, 4 + length);
      pending = pending.subarray(4 + length);
    }
  }
}
