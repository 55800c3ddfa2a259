import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { kubeconfig } from './local.ts';

test.each(['123', 'true', 'a.b', 'no', 'null', '1e3', '0o7', '0x1f', '2020-01-01'])(
  'a kubeconfig named %s reads the same in either version of YAML',
  (name) => {
    const text = kubeconfig(name, { server: 'https://a', ca: 'AAAA', token: '1234' });
    for (const version of ['1.1', '1.2']) {
      expect(parse(text, { version })).toMatchObject({
        'current-context': name,
        users: [{ name, user: { token: '1234' } }],
      });
    }
  },
);
