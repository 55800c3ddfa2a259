import { readFileSync } from 'node:fs';
import { debianPackages } from '@quintet/debian';
import { chartOf, ROOT } from '@quintet/test-kit';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { ofKind, template } from './helm.ts';

const folder = chartOf('monitoring');
const read = (file: string) => parse(readFileSync(`${folder}/${file}`, 'utf8'));
const alertsOf = ({ groups }) => groups.flatMap(({ rules }) => rules);
const names = alertsOf(read('alerts.yaml')).map(({ alert }) => alert);
const promtool = `${await debianPackages(['prometheus'])}/usr/bin/promtool`;

test('each alert fires in a case of promtool', async () => {
  expect((await execa({ cwd: folder })`${promtool} test rules alerts.test.yaml`).stdout).toContain('SUCCESS');
  const cases = read('alerts.test.yaml').tests.flatMap((each) => each.alert_rule_test);
  expect(cases.filter((each) => each.exp_alerts).map(({ alertname }) => alertname)).toEqual(names);
});

test('each alert has an entry in the runbook', () => {
  const entries = readFileSync(`${ROOT}/docs/runbook.md`, 'utf8').match(/(?<=^## )Quintet\w+$/gm);
  expect(entries).toEqual(names);
});

test('the chart ships the rules, linked to the runbook, and the dashboard', async () => {
  const objects = await template(folder, '--set=rules.runbookURL=https://docs.example/runbook');
  expect(alertsOf(ofKind(objects, 'PrometheusRule')[0].spec)).toEqual(
    alertsOf(read('alerts.yaml')).map((rule) => ({
      ...rule,
      annotations: {
        ...rule.annotations,
        runbook_url: `https://docs.example/runbook#${rule.alert.toLowerCase()}`,
      },
    })),
  );
  expect(JSON.parse(ofKind(objects, 'ConfigMap')[0].data['quintet.json'])).toEqual(read('dashboard.json'));
});
