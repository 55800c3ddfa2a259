import { expect, test } from 'vitest';
import { resolveVersion } from './versions.ts';

test('a bare minor means the newest known patch', () => {
  expect(['1.30', '1.31.7'].map((text) => resolveVersion(text, false).full)).toEqual(['1.30.3', '1.31.7']);
});

test.each(['1.10.4', '1.300', '1.3', '1.30.x', 'v1.30', '1.30.3\n', '', '1.32'])('%j is refused', (text) => {
  expect(() => resolveVersion(text, false)).toThrow(/is not supported; use 1.30 or 1.31/);
});

test('allowing newer minors allows no older one', () => {
  expect(resolveVersion('1.100', true)).toEqual({ full: '1.100.0', minor: '1.31' });
  for (const text of ['1.9', 'latest']) expect(() => resolveVersion(text, true)).toThrow(/is not supported/);
});
