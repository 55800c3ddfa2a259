import { expect, test } from 'vitest';
import { readConsensus } from './fabric/admin.ts';
import { lagging, nodesNeeded, quorumRisk } from './quorum.ts';

const survey = (fields = {}, isolated: string[] = []) => ({
  hasSystemChannel: false,
  leads: false,
  isolated,
  channels: [{ name: 'c', consensusRelation: 'consenter', status: 'active', height: 5, ...fields }],
});
const up = (name: string, fields?: object) => ({ name, up: true, survey: survey(fields) });

test('a restart keeps a Raft majority or a BFT quorum up, and in tiny services all the others', () => {
  const sizes = [1, 2, 3, 4, 5, 7, 10];
  expect(sizes.map((size) => nodesNeeded(size, false))).toEqual([0, 1, 2, 3, 3, 4, 6]);
  expect(sizes.map((size) => nodesNeeded(size, true))).toEqual([0, 1, 2, 3, 4, 5, 7]);
});

test('a channel on three of five nodes is protected, though the service has nodes to spare', () => {
  const outsiders = ['d', 'e'].map((name) => up(name, { name: 'other' }));
  expect(quorumRisk(survey(), [up('b'), up('c'), ...outsiders], false)).toBeUndefined();
  expect(quorumRisk(survey(), [up('b'), { name: 'c', up: false }, ...outsiders], false)).toMatch(
    /channel c .* waiting for c/,
  );
  expect(quorumRisk(survey(), [up('b'), up('c', { status: 'onboarding' }), ...outsiders], false)).toMatch(
    /channel c/,
  );
});

test('a restarted node lags until it is active, level and in touch with a majority', () => {
  expect(lagging(survey(), [up('b')])).toEqual([]);
  for (const own of [survey({ height: 4 }), survey({ status: 'inactive' }), survey({}, ['c'])])
    expect(lagging(own, [up('b')])).toEqual(['c']);
});

test('leadership and isolation are read from the metrics', () => {
  const metrics = [
    'etcdraft_cluster_size{channel="a"} 3',
    'etcdraft_cluster_size{channel="b"} 3',
    'etcdraft_active_nodes{channel="a"} 2',
    'BFT_is_leader{channel="c"} 1',
  ];
  expect(readConsensus(metrics.map((line) => `consensus_${line}\n`).join(''))).toEqual({
    leads: true,
    isolated: ['b'],
  });
});
