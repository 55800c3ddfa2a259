import { toBase64 } from '@quintet/shared-k8s';
import { expect, test } from 'vitest';
import { agentSubject, OCM, requestPEM, signingRequest } from '../test/certificates.ts';
import { approvable } from './approval.ts';

const account = { metadata: { name: 'mc-join', namespace: 'mc', uid: 'u1' } };
let made = 0;

function request({ subject = agentSubject('mc'), label = 'mc', conditions, ...spec } = {}) {
  const base = signingRequest(label, subject);
  return {
    metadata: { ...base.metadata, creationTimestamp: new Date(made++ * 1000).toISOString() },
    spec: { ...base.spec, username: 'system:serviceaccount:mc:mc-join', uid: 'u1', ...spec },
    status: { conditions },
  };
}
const own = ['O', `${OCM}:mc`];
const name = ['CN', `${OCM}:mc:agent`];

test.each([
  ['both groups in one part', agentSubject('mc')],
  ['both groups apart', [own, ['O', `${OCM}:managed-clusters`], name]],
  ['its own group alone', [own, name]],
])('approves a subject with %s', (_what, subject) => {
  expect(approvable([request({ subject })], account)).toHaveLength(1);
});

test.each([
  ['another requester', { username: 'system:serviceaccount:other:other-join' }],
  ['an earlier account of the same name', { uid: 'u0' }],
  ['another signer', { signerName: 'kubernetes.io/kubelet-serving' }],
  ['another label', { label: 'other' }],
  ['server authentication', { usages: ['client auth', 'server auth'] }],
  ['no client authentication', { usages: ['digital signature'] }],
  ['a denial', { conditions: [{ type: 'Denied' }] }],
  ["another cluster's subject", { subject: agentSubject('other') }],
  ['a cluster whose name starts alike', { subject: [own, ['CN', `${OCM}:mc2:agent`]] }],
  ['a further group', { subject: [[...own, 'system:masters'], name] }],
  ['no group of its own', { subject: [['O', `${OCM}:managed-clusters`], name] }],
  ['two common names', { subject: [own, name, ['CN', 'admin']] }],
  ['a further attribute', { subject: [own, name, ['OU', 'x']] }],
  ['an empty agent', { subject: agentSubject('mc', '') }],
  ["an add-on's name", { subject: agentSubject('mc', 'addon:x') }],
  ['two PEM blocks', { request: toBase64(requestPEM(agentSubject('mc')).repeat(2)) }],
  ['no PEM', { request: toBase64('nonsense') }],
])('leaves alone a request with %s', (_what, fault) => {
  expect(approvable([request(fault)], account)).toEqual([]);
});

test('serves one agent: the one approved before, or else the first to ask', () => {
  const [one, two, oneAgain] = ['one', 'two', 'one'].map((agent) =>
    request({ subject: agentSubject('mc', agent) }),
  );
  expect(approvable([oneAgain, two, one], account)).toEqual([one, oneAgain]);
  const approved = request({ subject: agentSubject('mc', 'two'), conditions: [{ type: 'Approved' }] });
  expect(approvable([one, two, approved], account)).toEqual([two]);
});
