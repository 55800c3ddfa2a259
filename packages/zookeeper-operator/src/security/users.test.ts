import { expect, test } from 'vitest';
import { loginFile } from './users.ts';

test('a password saved as a file is the same password, and quotes stay inside it', () => {
  expect(loginFile({ a: '\uFEFFsecret\r\n' }, 'own')).toBe(loginFile({ a: 'secret' }, 'own'));
  expect(loginFile({ a: '" user_b="x' }, 'own')).toContain(String.raw`user_a="\" user_b=\"x";`);
});

test.each([
  [{}, 'data must hold 1 to 256 users'],
  [{ super: 'x' }, 'super is a reserved user name'],
  [{ 'quintet-operator': 'x' }, 'quintet-operator is a reserved user name'],
  [{ a: '' }, 'a must hold 1 to 256 printable'],
  [{ a: 'two\nlines' }, 'a must hold 1 to 256 printable'],
  [{ a: '${user.name}' }, 'which Java would expand'],
])('%j is refused', (users, fault) => {
  expect(() => loginFile(users, 'own')).toThrow(fault);
});
