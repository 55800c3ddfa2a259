import { hash, randomBytes } from 'node:crypto';
import type { Identity } from '../pki/identity.ts';
import { message } from './protobuf.ts';

// Field numbers are those of common/configtx.proto, common/common.proto, msp/msp_config.proto and
// orderer/etcdraft/configuration.proto in hyperledger/fabric-protos.

const ORDERER_ADMINS = '/Channel/Orderer/Admins';
const MIB = 1 << 20;
const [ANY, MAJORITY] = [0, 2];
const [MEMBER, ADMIN] = [0, 1];

type Named = Record<string, Uint8Array>;

export interface Genesis {
  channel: string;
  orgName: string;
  mspID: string;
  ecert: Identity;
  tls: Identity;
  admins: string[];
  /** The CA certificate that NodeOUs are tied to. Undefined turns them off. */
  nodeOuIssuer: string | undefined;
  consenters: { host: string; cert: string }[];
}

function group(
  parts: { groups?: Named; values?: Named; policies?: Named },
  modPolicy = 'Admins',
): Uint8Array {
  const entries = (named: Named = {}, wrap: (name: string, item: Uint8Array) => Uint8Array): Uint8Array[] =>
    Object.entries(named).map(([name, item]) => message({ 1: name, 2: wrap(name, item) }));
  const governed = (name: string, item: Uint8Array): Uint8Array =>
    message({ 2: item, 3: name === 'OrdererAddresses' ? ORDERER_ADMINS : modPolicy });
  return message({
    2: entries(parts.groups, (_name, item) => item),
    3: entries(parts.values, governed),
    4: entries(parts.policies, governed),
    5: modPolicy,
  });
}

const implicit = (rule: number, policy: string): Uint8Array =>
  message({ 1: 3, 2: message({ 1: policy, 2: rule }) });
const capability = (name: string): Uint8Array => message({ 1: message({ 1: name, 2: message({}) }) });

/** A signature by any one of `principals`; with none, anything passes. */
function signedBy(...principals: Uint8Array[]): Uint8Array {
  const rules = principals.map((_principal, index) => message({ 1: index }));
  const rule = message({ 2: message({ 1: Math.min(rules.length, 1), 2: rules }) });
  return message({ 1: 1, 2: message({ 2: rule, 3: principals }) });
}

function organisation({ mspID, ecert, tls, admins, nodeOuIssuer }: Genesis): Uint8Array {
  const role = (kind: number): Uint8Array => signedBy(message({ 2: message({ 1: mspID, 2: kind }) }));
  const unit = (name: string): Uint8Array => message({ 1: nodeOuIssuer, 2: name });
  const msp = message({
    1: mspID,
    2: ecert.roots,
    3: ecert.intermediates,
    4: admins,
    8: message({ 1: 'SHA2', 2: 'SHA256' }),
    9: tls.roots,
    10: tls.intermediates,
    11:
      nodeOuIssuer &&
      message({ 1: 1, 2: unit('client'), 3: unit('peer'), 4: unit('admin'), 5: unit('orderer') }),
  });
  return group({
    values: { MSP: message({ 2: msp }) },
    policies: { Readers: role(MEMBER), Writers: role(MEMBER), Admins: role(ADMIN) },
  });
}

function channelGroup(genesis: Genesis): Uint8Array {
  const access = { Readers: implicit(ANY, 'Readers'), Writers: implicit(ANY, 'Writers') };
  const raft = message({
    1: genesis.consenters.map(({ host, cert }) => message({ 1: host, 2: 443, 3: cert, 4: cert })),
    2: message({ 1: '500ms', 2: 10, 3: 1, 4: 5, 5: 20 * MIB }),
  });
  const Orderer = group({
    groups: { [genesis.orgName]: organisation(genesis) },
    values: {
      BatchSize: message({ 1: 500, 2: 10 * MIB, 3: 2 * MIB }),
      BatchTimeout: message({ 1: '2s' }),
      Capabilities: capability('V1_4_2'),
      ChannelRestrictions: message({}),
      ConsensusType: message({ 1: 'etcdraft', 2: raft }),
    },
    policies: { ...access, Admins: implicit(ANY, 'Admins'), BlockValidation: access.Writers },
  });
  const SampleConsortium = group(
    { values: { ChannelCreationPolicy: implicit(ANY, 'Admins') } },
    ORDERER_ADMINS,
  );
  const Consortiums = group(
    { groups: { SampleConsortium }, policies: { Admins: signedBy() } },
    ORDERER_ADMINS,
  );
  return group({
    groups: { Consortiums, Orderer },
    values: {
      BlockDataHashingStructure: message({ 1: 2 ** 32 - 1 }),
      Capabilities: capability('V1_4_3'),
      HashingAlgorithm: message({ 1: 'SHA256' }),
      OrdererAddresses: message({ 1: genesis.consenters.map(({ host }) => `${host}:443`) }),
    },
    policies: { ...access, Admins: implicit(MAJORITY, 'Admins') },
  });
}

/** Block 0 of a system channel. It holds a nonce, so no two are alike. */
export function genesisBlock(genesis: Genesis): Uint8Array {
  const nonce = randomBytes(24);
  const time = message({ 1: Math.floor(Date.now() / 1000) });
  const header = message({
    1: message({ 1: 1, 2: 1, 3: time, 4: genesis.channel, 5: hash('sha256', nonce) }),
    2: message({ 2: nonce }),
  });
  const config = message({ 1: message({ 2: channelGroup(genesis) }) });
  const envelope = message({ 1: message({ 1: header, 2: config }) });
  const empty = message({});
  return message({
    1: message({ 3: hash('sha256', envelope, 'buffer') }),
    2: message({ 1: envelope }),
    3: message({ 1: [message({ 1: message({ 1: empty }) }), empty, empty, empty, empty] }),
  });
}
