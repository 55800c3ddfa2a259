import { execFileSync } from 'node:child_process';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { subjectOf } from '../../test/fixtures.ts';
import { configMap } from './config-map.ts';
import { podTemplate } from './pod-template.ts';
import { zooCfg } from './zoo-cfg.ts';

const linesOf = (config) => zooCfg(subjectOf({ config })).trimEnd().split('\n');

test('zero means the default, and session timeouts follow the tick', () => {
  expect(linesOf({ tickTime: 1000, snapCount: 0, minSessionTimeout: 0 })).toEqual(
    expect.arrayContaining([
      'snapCount=10000',
      'minSessionTimeout=2000',
      'maxSessionTimeout=20000',
      'autopurge.purgeInterval=1',
    ]),
  );
});

test('additional keys are sorted and win, except those that membership rests on', () => {
  const additionalConfig = {
    tickTime: '5',
    b: '2',
    a: '1',
    dataDir: '/x',
    'server.9': 'x',
    'db.autocreate': 'true',
    '4lw.commands.whitelist': 'isro',
  };
  const lines = linesOf({ additionalConfig });
  expect(lines.slice(0, 4)).toEqual([
    'a=1',
    'b=2',
    'tickTime=5',
    '4lw.commands.whitelist=isro, conf, srvr, mntr, ruok',
  ]);
  expect(lines.filter((line) => /^(tickTime|dataDir|server|db\.|skipACL)/.test(line))).toEqual([
    'tickTime=5',
    'dataDir=/data',
    'db.autocreate=false',
  ]);
  expect(lines.at(-1)).toBe('dynamicConfigFile=/data/zoo.cfg.dynamic');
});

test('a value is one line of ASCII that decodes to the text given', async () => {
  const text = fc.string({ unit: 'binary' }).filter((value) => !/[\r\n]/.test(value));
  const property = fc.property(fc.oneof(text, fc.constantFrom('ends\\', ' leading', '\\u0041')), (a) => {
    const [line] = linesOf({ additionalConfig: { a } });
    expect(line).toMatch(/^a=(?! )([ -[\]-~]|\\u[\da-f]{4})*$/);
    expect(
      line.slice(2).replaceAll(/\\u(....)/g, (_all, hex) => String.fromCharCode(Number.parseInt(hex, 16))),
    ).toBe(a);
  });
  await fc.assert(property, { seed: 3 });
});

test("a user's text stays text when bash reads env.sh", () => {
  const dataLogDir = `/logs/it's $(echo no) "a" \`b\``;
  const { data } = configMap(subjectOf({ config: { additionalConfig: { dataLogDir } } }), {
    founding: true,
    members: [],
  });
  expect(
    execFileSync('bash', ['-c', `${data['env.sh']}printf %s "$DATA_LOG_DIR"`], { encoding: 'utf8' }),
  ).toBe(dataLogDir);
});

test('the pod template changes with the config and the password, but not with the size', () => {
  const template = podTemplate(subjectOf(), 'a');
  expect(podTemplate(subjectOf({ replicas: 5 }), 'a')).toEqual(template);
  expect(podTemplate(subjectOf({ config: { syncLimit: 5 } }), 'a')).not.toEqual(template);
  expect(podTemplate(subjectOf(), 'b')).not.toEqual(template);
});
