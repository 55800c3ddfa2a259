import { expect, test } from 'vitest';
import { Failure } from '../api/failure.ts';
import { Report } from './report.ts';

const resource = {
  metadata: { name: 'a', generation: 1 },
  status: { conditions: [{ type: 'Old', status: 'True' }] },
};
const error = new Failure('Broken', 'it broke');
const typesOf = (report) => report.statusOf(resource).conditions.map(({ type }) => type);

test('an error becomes Ready=False and a Warning, beside the stored conditions', () => {
  const report = new Report();
  report.conclude(resource, error);
  expect(typesOf(report)).toEqual(['Ready', 'Reconciling', 'Old']);
  expect(report.notices).toEqual([{ type: 'Warning', reason: 'Broken', message: 'it broke' }]);
});

test('a pass may state all its conditions and Events itself', () => {
  const report = new Report();
  report.component = 'predecessor';
  report.condition({ type: 'Ready', status: false, reason: 'Deleting' });
  report.replaceConditions([
    { type: 'Pending', status: true },
    { type: 'Ready', status: false, reason: 'Own' },
  ]);
  report.event('Normal', 'Pending', 'waiting');
  report.explained(error);
  report.conclude(resource, error);
  expect(typesOf(report)).toEqual(['Pending', 'Ready', 'Reconciling']);
  expect(report.notices).toEqual([
    { type: 'Normal', reason: 'Pending', message: 'waiting', component: 'predecessor' },
  ]);
});
