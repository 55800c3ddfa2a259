import { expect, test } from 'vitest';
import { trackUpgrade } from './upgrade.ts';

const now = new Date('2027-01-01T12:00:00Z');
const ready = {
  tag: '0.2.7',
  currentVersion: '0.2.6',
  targetVersion: undefined,
  stored: undefined,
  allReady: true,
  now,
  deadlineMs: 600_000,
};
const track = (facts) => trackUpgrade({ ...ready, pods: { updated: 2, outdated: 1 }, ...facts });
const since = (lastUpdateTime, message = '2') => ({
  targetVersion: '0.2.7',
  stored: { type: 'Upgrading', status: 'True', reason: 'Updating Zookeeper', message, lastUpdateTime },
});
const settled = (currentVersion) => ({
  currentVersion,
  targetVersion: undefined,
  condition: { status: false },
  failed: false,
});

test('a new tag with outdated pods is an upgrade, and reports how many are updated', () => {
  expect(track({})).toMatchObject({
    currentVersion: '0.2.6',
    targetVersion: '0.2.7',
    condition: { status: true, reason: 'Updating Zookeeper', message: '2' },
  });
});

test('a restart, a first start and equal revisions are not upgrades', () => {
  expect(track({ tag: '0.2.6' })).toMatchObject(settled('0.2.6'));
  expect(track({ currentVersion: undefined })).toMatchObject(settled(undefined));
  expect(track({ pods: { updated: 3, outdated: 0 }, allReady: false })).toMatchObject(settled('0.2.6'));
});

test('it ends when every pod is updated and Ready, even after the deadline', () => {
  const done = { ...since('2027-01-01T00:00:00Z'), pods: { updated: 3, outdated: 0 } };
  expect(track(done)).toMatchObject(settled('0.2.7'));
  expect(track({ ...done, allReady: false }).condition.status).toBe(true);
});

test('a lagging StatefulSet status neither starts nor ends one', () => {
  expect(track({ pods: undefined })).toMatchObject(settled('0.2.6'));
  expect(track({ ...since('2027-01-01T11:59:00Z'), pods: undefined }).condition).toMatchObject({
    status: true,
    message: '2',
  });
});

test('Upgrading with no target is reset', () => {
  expect(track({ ...since(undefined), targetVersion: undefined, tag: '0.2.6' })).toMatchObject(
    settled('0.2.6'),
  );
});

test('it fails after ten minutes without progress; progress or a new target starts the clock again', () => {
  expect(track(since('2027-01-01T11:51:00Z')).failed).toBe(false);
  expect(track(since('2027-01-01T11:49:00Z'))).toMatchObject({
    failed: true,
    condition: { lastUpdateTime: '2027-01-01T11:49:00Z' },
  });
  const restarted = { failed: false, condition: { lastUpdateTime: '2027-01-01T12:00:00Z' } };
  expect(track(since('2027-01-01T11:49:00Z', '1'))).toMatchObject(restarted);
  expect(track(since(undefined))).toMatchObject(restarted);
  expect(track({ ...since('2027-01-01T11:49:00Z'), tag: '0.2.6' })).toMatchObject({
    ...restarted,
    targetVersion: '0.2.6',
  });
});
