import { expect, test } from 'vitest';
import { createLogger } from './log.ts';

test('secrets are redacted, also inside a logged object', () => {
  let written = '';
  const log = createLogger('info', { write: (line) => void (written += line) });
  log.info(
    {
      token: 'hunter1',
      secret: { kind: 'Secret', data: { key: 'hunter2' } },
      a: { b: { password: 'hunter3' } },
    },
    'hello',
  );
  expect(JSON.parse(written)).toMatchObject({ level: 'info', msg: 'hello', secret: { kind: 'Secret' } });
  expect(written).not.toContain('hunter');
});
