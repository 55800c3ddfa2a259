import { parseManifests } from '@quintet/shared-k8s';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { goTemplate } from './go-template.ts';

test('any text stays text: it opens no action, and reads back as it was', async () => {
  const text = fc.oneof(
    fc.string({ unit: 'binary' }),
    fc.string({ unit: fc.constantFrom('{', '}', '"', '\\', '\n', '#', ': ') }),
  );
  const property = fc.property(text, (given) => {
    const document = { list: [{ given }] };
    const template = goTemplate([], document);
    expect(template).not.toMatch(/\{\{/);
    expect(parseManifests(Buffer.from(template))).toEqual([document]);
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});
