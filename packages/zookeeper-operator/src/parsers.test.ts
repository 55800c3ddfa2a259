import { Readable } from 'node:stream';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { splitImage } from './resources/image.ts';
import { parseServerState, parseSyncedVoters } from './zookeeper/four-letter-words.ts';
import { frames, readString, sized } from './zookeeper/jute.ts';
import { memberLine, parseMemberList } from './zookeeper/members.ts';

const SEEDED = { seed: 1, numRuns: 300 };
const port = fc.integer({ min: 1, max: 65_535 });
const member = fc.record({
  id: fc.integer({ min: 1, max: 255 }),
  host: fc.domain(),
  quorumPort: port,
  electionPort: port,
  role: fc.constantFrom('participant', 'observer'),
  clientPort: port,
});
const members = fc.uniqueArray(member, { minLength: 1, selector: ({ id }) => id });
const version = fc.bigInt(0n, 2n ** 63n - 1n);

test('a member list reads back, and one that is cut short is refused', async () => {
  const property = fc.property(members, version, fc.nat(), (given, at, cut) => {
    const lines = given.map(memberLine).join('\n');
    expect(parseMemberList(`clientPort=2181\n${lines}\nversion=${at.toString(16)}`)).toEqual({
      members: given.toSorted((a, b) => a.id - b.id),
      version: at,
    });
    expect(() => parseMemberList(lines.slice(0, cut % lines.length))).toThrow('not in a known format');
    expect(() => parseMemberList(`${lines}\nserver.256=odd\nversion=1`)).toThrow('not in a known format');
  });
  await fc.assert(property, SEEDED);
});

test('frames come out whole however the stream is split', async () => {
  const property = fc.asyncProperty(
    fc.array(fc.string({ unit: 'grapheme' })),
    fc.integer({ min: 1, max: 9 }),
    async (texts, size) => {
      const bytes = Buffer.concat(texts.map((text) => sized(sized(text))));
      const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) =>
        bytes.subarray(at * size, (at + 1) * size),
      );
      expect((await Array.fromAsync(frames(Readable.from(chunks)))).map(readString)).toEqual(texts);
    },
  );
  await fc.assert(property, SEEDED);
});

test('the four-letter words are read among any other lines, and noise is never a leader', async () => {
  const mode = fc.constantFrom('leader', 'follower', 'observer');
  const property = fc.property(fc.string(), mode, version, fc.nat(9), (noise, given, zxid, voters) => {
    expect(parseServerState(`${noise}\nZxid: 0x${zxid.toString(16)}\nMode: ${given}\n`)).toEqual({
      mode: given,
      zxid,
    });
    expect(parseServerState(`${noise}Mode: leader`).mode).toBe('silent');
    expect(
      parseSyncedVoters(`${noise}\nzk_synced_followers\t${voters + 2}\nzk_synced_non_voting_followers\t2\n`),
    ).toBe(voters + 1);
  });
  await fc.assert(property, SEEDED);
});

test('an image with a tag or a digest is put together again unchanged', async () => {
  const registry = fc.constantFrom('', 'registry.example/', 'registry.example:5000/team/');
  const tag = fc.constantFrom(':3.9', '@sha256:ab', ':3.9@sha256:ab');
  const property = fc.property(
    registry,
    fc.stringMatching(/^[a-z][a-z\d-]{0,9}$/),
    tag,
    (host, name, end) => {
      expect(Object.values(splitImage(host + name + end)).join(':')).toBe(host + name + end);
    },
  );
  await fc.assert(property, SEEDED);
});
