import { duration } from '@quintet/shared-k8s';
import * as z from 'zod';

/** One setting of orderer.yaml. */
export class Setting {
  readonly type: z.ZodType;
  /** What the file holds unless overridden. Undefined leaves the key out. */
  readonly value: unknown;

  constructor(type: z.ZodType, value: unknown) {
    this.type = type;
    this.value = value;
  }
}

export interface Section {
  [key: string]: Section | Setting | false | undefined;
}

const of = (type: z.ZodType) => (value?: unknown) => new Setting(type, value);
const text = of(z.string({ error: 'expected text' }));
const flag = of(z.boolean({ error: 'expected true or false' }));
const count = of(
  z
    .int({ error: 'expected a whole number' })
    .min(0)
    .max(2 ** 31 - 1),
);
const files = of(z.array(z.string(), { error: 'expected a list of files' }));
const time = of(z.union([z.int().min(0), duration], { error: 'expected a duration such as 30s' }));

const serverTls = (clientAuth: boolean | undefined, given: Section = {}): Section => ({
  Enabled: flag(false),
  Certificate: text(null),
  PrivateKey: text(null),
  RootCAs: files(),
  ClientAuthRequired: flag(clientAuth),
  ClientRootCAs: files([]),
  TLSHandshakeTimeShift: time(),
  ...given,
});

const cluster = (since: (version: string) => boolean): Section => ({
  SendBufferSize: count(since('2.5.1') ? 100 : 10),
  ClientCertificate: text(null),
  ClientPrivateKey: text(null),
  ListenPort: count(null),
  ListenAddress: text(null),
  ServerCertificate: text(null),
  ServerPrivateKey: text(null),
  RootCAs: files(),
  DialTimeout: time(),
  RPCTimeout: time(),
  CertExpirationWarningThreshold: time(),
  TLSHandshakeTimeShift: time(),
  ReplicationBufferSize: count(),
  ReplicationPullTimeout: time(),
  ReplicationRetryTimeout: time(),
  ReplicationMaxRetries: count(),
  ReplicationBackgroundRefreshInterval: !since('3.0') && time(),
  ReplicationPolicy: since('3.0') && text(),
});

const bccsp = (hsm: boolean): Section => ({
  Default: of(z.string().regex(/^(sw|pkcs11)$/i, 'expected SW or PKCS11'))('SW'),
  SW: { Hash: text('SHA2'), Security: count(256), FileKeyStore: { KeyStore: text(null) } },
  PKCS11: hsm && {
    Library: text(),
    Label: text(),
    Pin: of(z.union([z.string(), z.int()], { error: 'expected text' }))(),
    Hash: text('SHA2'),
    Security: count(256),
    SoftwareVerify: flag(),
    Immutable: flag(),
    AltID: text(),
    KeyIDs: of(z.array(z.looseObject({}), { error: 'expected a list of mappings' }))(),
  },
});

/** Every key that a version's orderer accepts, with our defaults. Any other key would stop it. */
export function knownSettings(since: (version: string) => boolean, hsm: boolean): Section {
  return {
    General: {
      ListenAddress: text('127.0.0.1'),
      ListenPort: count(7050),
      TLS: serverTls(false, {
        PrivateKey: text('tls/server.key'),
        Certificate: text('tls/server.crt'),
        RootCAs: files(['tls/ca.crt']),
        ClientRootCAs: files(null),
      }),
      Keepalive: {
        ServerMinInterval: time('25s'),
        ServerInterval: time('7200s'),
        ServerTimeout: time('20s'),
      },
      ConnectionTimeout: time(),
      MaxRecvMsgSize: since('2.4.1') && count(100 << 20),
      MaxSendMsgSize: since('2.4.1') && count(100 << 20),
      Cluster: cluster(since),
      ...(since('2.0')
        ? { BootstrapMethod: text(since('3.0') ? 'none' : 'file'), BootstrapFile: text(null) }
        : { GenesisMethod: text('file'), GenesisFile: text(null), LedgerType: text('file') }),
      LocalMSPDir: text('msp'),
      LocalMSPID: text('SampleOrg'),
      Profile: { Enabled: flag(false), Address: text('0.0.0.0:6060') },
      BCCSP: bccsp(hsm),
      Authentication: { TimeWindow: time('15m'), NoExpirationChecks: flag() },
      Backoff: since('3.0') && { BaseDelay: time(), Multiplier: of(z.number())(), MaxDelay: time() },
      Throttling: since('3.0') && { Rate: count(), InactivityTimeout: time() },
    },
    FileLedger: { Location: text('/var/hyperledger/production/orderer'), Prefix: text() },
    Debug: { BroadcastTraceDir: text(null), DeliverTraceDir: text(null) },
    Operations: { ListenAddress: text('127.0.0.1:8443'), TLS: serverTls(false) },
    Metrics: {
      Provider: text('prometheus'),
      Statsd: {
        Network: text('udp'),
        Address: text('127.0.0.1:8125'),
        WriteInterval: time('30s'),
        Prefix: text(null),
      },
    },
    Admin: since('2.4.1') && { ListenAddress: text('127.0.0.1:9443'), TLS: serverTls(true) },
    ChannelParticipation: since('2.4.1') && { Enabled: flag(true), MaxRequestBodySize: count(1 << 20) },
    Consensus: {
      WALDir: text('/var/hyperledger/production/orderer/etcdraft/wal'),
      SnapDir: text('/var/hyperledger/production/orderer/etcdraft/snapshot'),
      EvictionSuspicion: text(),
      TickIntervalOverride: text(),
    },
  };
}
