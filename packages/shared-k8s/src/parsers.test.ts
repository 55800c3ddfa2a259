import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { duration } from './api/duration.ts';
import { amountOf } from './api/quantity.ts';
import { parseJson } from './apply/integers.ts';
import { parseRuntimeFlags } from './command/flags.ts';
import { parseManifests, printManifests } from './command/manifests.ts';

const SEEDED = { seed: 1, numRuns: 300 };
const UNITS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
const read = (text) => JSON.parse(JSON.stringify(parseManifests(Buffer.from(text))));
const documents = fc
  .array(fc.record({ kind: fc.constant('X'), spec: fc.jsonValue({ stringUnit: 'grapheme' }) }), {
    minLength: 1,
    maxLength: 3,
  })
  .map((all) => JSON.parse(JSON.stringify(all), (_key, value) => (Math.abs(value) > 2 ** 53 ? 1 : value)));

test('a duration is the sum of its parts', async () => {
  const parts = fc.array(fc.tuple(fc.nat(9999), fc.constantFrom(...Object.keys(UNITS))), { minLength: 1 });
  const property = fc.property(parts, (given) => {
    const sum = given.reduce((total, [count, unit]) => total + count * UNITS[unit], 0);
    expect(duration.parse(given.flat().join(''))).toBe(sum);
  });
  await fc.assert(property, SEEDED);
});

test('a text is refused as a duration, or gives one that a date can be moved by', async () => {
  const unit = fc.constantFrom('1', '.', 'h', 'ms', '-', 'e', ' ', '9'.repeat(200));
  const property = fc.property(fc.string({ unit, maxLength: 4 }), (text) => {
    const { data = 0 } = duration.safeParse(text);
    expect(new Date(Date.now() + data).getTime()).toBeGreaterThan(0);
  });
  await fc.assert(property, SEEDED);
});

test('a quantity is its number times its unit', async () => {
  const units = Object.entries({
    '': 1,
    k: 1e3,
    M: 1e6,
    G: 1e9,
    Ki: 2 ** 10,
    Mi: 2 ** 20,
    Gi: 2 ** 30,
    e3: 1e3,
  });
  const property = fc.property(fc.nat(1e5), fc.constantFrom(...units), (count, [unit, scale]) => {
    expect(amountOf(`${count}${unit}`)).toBe(count * scale);
    expect(amountOf(`${count}${unit}B`)).toBeNaN();
  });
  await fc.assert(property, SEEDED);
});

test('every 64-bit integer survives JSON', async () => {
  const property = fc.property(fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n), (value) => {
    const text = `{"a":[${value}],"b":"${value}"}`;
    expect(JSON.stringify(parseJson(text))).toBe(text);
  });
  await fc.assert(property, SEEDED);
});

test('documents read back the same from YAML and JSON, however they are saved', async () => {
  const property = fc.property(documents, (given) => {
    const yaml = printManifests(given);
    expect(read(yaml)).toEqual(given);
    expect(read(`\uFEFF# saved\n---\n${yaml}`.replaceAll('\n', '\r\n'))).toEqual(given);
    expect(read(given.map((each) => JSON.stringify(each)).join(''))).toEqual(given);
  });
  await fc.assert(property, SEEDED);
});

test('broken YAML is refused with a reason, never by a bug', async () => {
  const unit = fc.constantFrom(
    ...'a: |- |\n|  |&x |*x|<<: |{|}|[|]|"|!!int |!x |---|? |,|0x|#|%|\0'.split('|'),
  );
  const property = fc.property(fc.string({ unit, maxLength: 12 }), (text) => {
    let outcome;
    try {
      outcome = read(text);
    } catch (error) {
      outcome = error;
    }
    expect([Array, Error]).toContain(outcome.constructor);
  });
  await fc.assert(property, { ...SEEDED, numRuns: 1500 });
});

test('an address flag gives back its host and port', async () => {
  const host = fc.oneof(
    fc.constant(''),
    fc.ipV4(),
    fc.domain(),
    fc.ipV6().filter((ip) => !ip.includes('.')),
  );
  const property = fc.property(host, fc.nat(65_535), (name, port) => {
    const metricsBindAddress = `${name.includes(':') ? `[${name}]` : name}:${port}`;
    expect(parseRuntimeFlags({ metricsBindAddress }).metricsBindAddress).toEqual({ host: name, port });
  });
  await fc.assert(property, SEEDED);
});
