import { Failure } from '@quintet/shared-k8s';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseSelector } from './label-selector.ts';
import { applyOverlays } from './overlay.ts';
import { resolveVersion } from './versions.ts';

const SEEDED = { seed: 1, numRuns: 500 };
const HEAD = { apiVersion: 'v1', kind: 'X', metadata: { name: 'x' } };
const overlaid = (spec, ...patches) => applyOverlays({ ...HEAD, spec }, [{ patches }]);

test('a selector matches where each of its terms does', async () => {
  const key = fc.constantFrom('a', 'example.com/b', 'in', 'constructor');
  const value = fc.constantFrom('x', 'y.1', 'in');
  const term = fc.tuple(key, value, value, fc.nat(6)).map(
    ([name, one, two, form]) =>
      [
        [name, (held) => held !== undefined],
        [`!${name}`, (held) => held === undefined],
        [`${name}=${one}`, (held) => held === one],
        [`${name} == ${one}`, (held) => held === one],
        [`${name}!=${one}`, (held) => held !== one],
        [`${name} in (${one}, ${two})`, (held) => held === one || held === two],
        [`${name} notin (${one},${two})`, (held) => held !== one && held !== two],
      ].map(([text, holds]) => ({ name, text, holds }))[form],
  );
  const property = fc.property(
    fc.array(term, { maxLength: 3 }),
    fc.dictionary(key, value),
    (terms, labels) => {
      const held = new Map(Object.entries(labels));
      expect(parseSelector(terms.map(({ text }) => text).join(', '))(labels)).toBe(
        terms.every(({ name, holds }) => holds(held.get(name))),
      );
    },
  );
  await fc.assert(property, SEEDED);
});

test('an overlay path reaches any key, and a remove takes it away again', async () => {
  const key = fc.string({ minLength: 1 }).filter((text) => !/^-?\d*$|=/.test(text));
  const property = fc.property(fc.array(key, { minLength: 1, maxLength: 4 }), fc.string(), (keys, value) => {
    const path = `/spec${keys.map((each) => `/${each.replaceAll('~', '~0').replaceAll('/', '~1')}?`).join('')}`;
    const nested = (leaf) => JSON.stringify(keys.reduceRight((inner, each) => ({ [each]: inner }), leaf));
    const replace = { type: 'replace', path, value };
    expect(JSON.stringify(overlaid({}, replace).spec)).toBe(nested(value));
    expect(JSON.stringify(overlaid({}, replace, { type: 'remove', path }).spec)).toBe(nested(undefined));
  });
  await fc.assert(property, SEEDED);
});

test('any overlay is refused or leaves the object who it is, and touches nothing else', async () => {
  const step = fc.constantFrom(
    'spec',
    'metadata',
    'name',
    'list',
    '0',
    '-',
    '-1',
    'k=v',
    '__proto__',
    'constructor',
    '',
  );
  const path = fc.array(fc.tuple(step, fc.constantFrom('', '?')), { maxLength: 4 });
  const property = fc.property(path, fc.constantFrom('replace', 'remove'), (steps, type) => {
    const spec = { list: [{ k: 'v' }] };
    const patch = {
      type,
      path: steps.map((each) => `/${each.join('')}`).join(''),
      value: '{polluted: 1}',
      parseValue: true,
    };
    let result;
    try {
      result = overlaid(spec, patch);
    } catch (error) {
      result = error.reason === 'InvalidSpec' && HEAD;
    }
    expect(result).toMatchObject(HEAD);
    expect([spec, {}.polluted]).toEqual([{ list: [{ k: 'v' }] }, undefined]);
  });
  await fc.assert(property, SEEDED);
});

test('a version is refused, or is an image tag of a supported minor or later', async () => {
  const unit = fc.constantFrom('1.30', '1.31', '1.29', '2.0', '.0', '.12', '.', '0', 'v', '\n', '-rc');
  const property = fc.property(fc.string({ unit, maxLength: 3 }), fc.boolean(), (text, allowNewer) => {
    let outcome;
    try {
      outcome = resolveVersion(text, allowNewer).full;
    } catch (error) {
      outcome = error instanceof Failure && error.reason;
    }
    expect(outcome).toMatch(
      allowNewer ? /^(UnsupportedVersion|(?!1\.29\.)\d+\.\d+\.\d+)$/ : /^(UnsupportedVersion|1\.3[01]\.\d+)$/,
    );
  });
  await fc.assert(property, SEEDED);
});
