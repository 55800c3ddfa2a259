import { verify, X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { fromBase64, toBase64 } from '@quintet/shared-k8s';
import { subjectOf } from '../src/pki/identity.ts';
import { certify, readRequest, type Pair } from './pki.ts';

const HALF_ORDER = 0x7fffffff800000007fffffffffffffffde737d56d38bcf4279dce5617e3192a8n;

export interface StandInCa {
  port: number;
  /** Every request so far, as `<enroll or reenroll> <id> <HTTP status>`. */
  calls: string[];
  close(): void;
}

/** The id that a token proves, checked as Fabric CA does, low S included. */
function holderOf({ url = '', headers }: IncomingMessage, body: string, issuer: Pair): string | undefined {
  const [encoded = '', signed = ''] = headers.authorization?.split('.') ?? [];
  const [cert, signature] = [new X509Certificate(fromBase64(encoded)), Buffer.from(signed, 'base64')];
  const s = BigInt(`0x${signature.subarray(6 + signature.readUInt8(3)).toString('hex')}`);
  const isValid =
    s <= HALF_ORDER &&
    cert.validToDate.getTime() > Date.now() &&
    cert.verify(new X509Certificate(issuer.cert).publicKey) &&
    verify(
      'sha256',
      Buffer.from(`POST.${toBase64(url)}.${toBase64(body)}.${encoded}`),
      cert.publicKey,
      signature,
    );
  return isValid ? subjectOf(String(cert), 'CN')[0] : undefined;
}

/** A stand-in for Fabric CA's enroll and reenroll. Every id is an orderer whose password is `<id>pw`. `chain` has the issuer first. */
export async function startStandInCa(
  chain: [Pair, ...Pair[]],
  tls: Pair,
  address = { host: '127.0.0.1', port: 0 },
): Promise<StandInCa> {
  async function answer(request: IncomingMessage): Promise<[number, object]> {
    const body = await text(request);
    const { certificate_request: pem, hosts } = JSON.parse(body) as {
      certificate_request: string;
      hosts?: string[];
    };
    const [csr, verb] = [readRequest(pem), request.url?.split('/').pop()];
    const isKnown =
      verb === 'enroll'
        ? request.headers.authorization === `Basic ${toBase64(`${csr.name}:${csr.name}pw`)}`
        : holderOf(request, body, chain[0]) === csr.name;
    const status = isKnown && (await csr.verify()) ? 201 : 401;
    ca.calls.push(`${verb} ${csr.name} ${status}`);
    if (status !== 201)
      return [status, { result: '', errors: [{ code: 20, message: 'Authentication failure' }] }];
    const cert = await certify(csr.publicKey, chain[0], {
      name: csr.name,
      unit: 'orderer',
      hosts,
    });
    return [
      status,
      {
        result: {
          Cert: toBase64(cert),
          ServerInfo: { CAChain: toBase64(chain.map((each) => each.cert).join('')) },
        },
      },
    ];
  }

  const server = createServer(tls, (request, response) => {
    answer(request).then(
      ([status, reply]) => response.writeHead(status).end(JSON.stringify(reply)),
      () => response.destroy(),
    );
  });
  await once(server.listen(address), 'listening');
  const ca: StandInCa = {
    port: (server.address() as AddressInfo).port,
    calls: [],
    close: () => void server.close(),
  };
  return ca;
}
