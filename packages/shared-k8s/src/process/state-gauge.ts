import { Gauge } from 'prom-client';

export type Sample = [labels: Record<string, string | undefined>, value: number];

/** Registers a gauge that is read afresh at each scrape, so that no series outlives its subject. */
export function stateGauge(name: string, help: string, labelNames: string[], read: () => Sample[]): void {
  const gauge: Gauge = new Gauge({
    name,
    help,
    labelNames,
    collect() {
      gauge.reset();
      for (const [labels, value] of read()) gauge.set(labels, value);
    },
  });
}
