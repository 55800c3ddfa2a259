import { expect, test } from 'vitest';
import { firstSubordinateId } from './id-map.ts';

const ada = { username: 'ada', uid: 1001 };

test('takes the first range that is large enough, by name or by uid', () => {
  expect(firstSubordinateId('adam:100000:65536\nada:200000:10\nada:300000:65536\n', ada)).toBe(300_000);
  expect(firstSubordinateId('1001:400000:65536\n', ada)).toBe(400_000);
});

test('says how to get a range', () => {
  expect(() => firstSubordinateId('adam:100000:65536\n', ada)).toThrow('usermod --add-subuids');
});
