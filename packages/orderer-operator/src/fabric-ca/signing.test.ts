import { verify } from 'node:crypto';
import { expect, test } from 'vitest';
import { newKey, signLowS } from './signing.ts';

test('signatures verify, and none has a high S', () => {
  const key = newKey();
  for (let count = 0; count < 500; count++) {
    const data = Buffer.from(String(count));
    const signature = signLowS(key, data);
    expect(verify('sha256', data, key, signature)).toBe(true);
    // An S above half the order has its top bit set, and so needs a 33rd byte.
    expect(signature[5 + signature[3]]).toBeLessThanOrEqual(32);
  }
});
