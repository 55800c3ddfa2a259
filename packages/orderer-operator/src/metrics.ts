import { fromBase64, stateGauge, type Cache, type ConfigMap } from '@quintet/shared-k8s';
import { Counter } from 'prom-client';
import type { Orderer } from './api/ibp-orderer.ts';
import { entriesOf, parseGoTime, parseRestarts, QUEUE_KEY } from './restart-queue.ts';

export const renewals = new Counter({
  name: 'orderer_certificate_renewals_total',
  help: 'Certificates renewed without being asked.',
  labelNames: ['certificate'],
});

export const caErrors = new Counter({
  name: 'orderer_ca_errors_total',
  help: 'Requests that a CA refused or did not answer.',
  labelNames: ['reason'],
});

/** Adds the gauges that are read from the caches at each scrape. */
export function registerGauges(resources: Cache<Orderer>, queues: Cache<ConfigMap>): void {
  stateGauge(
    'orderer_certificate_expiry_timestamp_seconds',
    'When a certificate expires.',
    ['namespace', 'node', 'certificate'],
    () =>
      resources
        .list()
        .flatMap(({ metadata: { namespace, name }, status }) =>
          Object.entries(status?.certificates ?? {}).map(([certificate, expiry]) => [
            { namespace, node: name, certificate },
            Date.parse(expiry?.notAfter ?? '') / 1000,
          ]),
        ),
  );
  stateGauge(
    'orderer_restart_queue_age_seconds',
    'How long a restart has been waiting or under way.',
    ['namespace', 'node'],
    () =>
      queues
        .list()
        .flatMap(({ metadata: { namespace }, binaryData }) =>
          entriesOf(parseRestarts(fromBase64(binaryData?.[QUEUE_KEY] ?? ''))).map((entry) => [
            { namespace, node: entry.CRName },
            (Date.now() - (parseGoTime(entry.LastCheckedTimestamp) || Date.now())) / 1000,
          ]),
        ),
  );
}
