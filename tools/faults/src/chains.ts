import { readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { kinds, parseManifests, unless, type Kind, type Resource } from '@quintet/shared-k8s';
import { chartOf } from '@quintet/test-kit';
import * as fc from 'fast-check';
import type { Batch } from './batch.ts';
import type { Fault } from './faults.ts';
import type { Run } from './run.ts';
import { fieldsOf, hugeValue, patchOf, valuesOf, type Field, type Schema } from './spec-values.ts';
import type { Stage } from './stage.ts';
import type { Subject } from './subject.ts';

const CHAIN_LENGTH = 6;
/** In CPU time, which a busy machine hardly changes. Work that grows with the square of a list takes ten times this. */
const HOLD_UP_LIMIT_MS = 1000;

type Target = Field & Subject['tuned'][number];
type Change = [Target, unknown];

/** The fields that may be changed, from the installed CRDs. */
export async function targetsOf({ subject, admin }: Stage): Promise<Target[]> {
  const targets = subject.tuned.map(async (tuned) => {
    const name = `${tuned.kind.plural}.${tuned.kind.apiVersion.split('/')[0]}`;
    const crd = await admin.client.get(kinds.CustomResourceDefinition, { name });
    const spec = crd?.spec.versions[0]?.schema?.openAPIV3Schema?.properties?.['spec'] as Schema;
    return fieldsOf(spec).flatMap((field) =>
      tuned.spared.test(field.path.join('.')) ? [] : { ...field, ...tuned },
    );
  });
  return (await Promise.all(targets)).flat();
}

/** The names of the fields that can be made huge. */
export const growable = (targets: Target[]): Map<string, Target> =>
  new Map(
    targets
      .filter(({ schema }) => ['string', 'array', 'object'].includes(schema.type ?? '') && !schema.enum)
      .map((target) => [[target.kind.kind, ...target.path].join('.'), target]),
  );

/** Makes each change that the API server admits and lets the operator act on it, then puts the specs back. */
async function tune({ stage }: Batch, run: Run, changes: Change[]): Promise<void> {
  const originals = stage.subject.tuned.map((tuned) => ({
    kind: tuned.kind as Kind<Resource>,
    name: tuned.name(run),
    spec: run.view.get<Resource>(tuned.kind, tuned.name(run))?.spec,
  }));
  for (const [target, value] of changes) {
    const [kind, name] = [target.kind, target.name(run)];
    const patch = patchOf(target.path, value);
    run.notes.push(`${kind.kind} ${JSON.stringify(patch).slice(0, 300)}`);
    if (!(await unless([400, 413, 422], run.patch(kind, name, patch)))) continue;
    run.struck = true;
    await run.observed(kind, name);
  }
  for (const { kind, name, spec } of originals) {
    await run.patch(kind, name, [{ op: 'add', path: '/spec', value: spec }]);
    await run.observed(kind, name);
  }
}

async function memoryLimitMiB(operator: string): Promise<number> {
  type Values = { resources: { limits: { memory: string } } };
  const [values] = parseManifests(await readFile(`${chartOf(operator)}/values.yaml`)) as Values[];
  return Number(values?.resources.limits.memory.replace(/Mi$/, ''));
}

/** Measures for how long the process answers nobody, which is how long it keeps other resources waiting. */
async function probe(batch: Batch, signal: AbortSignal): Promise<void> {
  const { process } = batch.leader;
  const cpuMs = async (): Promise<number> =>
    Number.parseInt(await readFile(`/proc/${process.pid}/schedstat`, 'utf8')) / 1e6;
  while (await sleep(100, true, { signal }).catch(() => false)) {
    const before = await cpuMs();
    await fetch(`${process.url}/healthz`).then((reply) => reply.text());
    const heldMs = (await cpuMs()) - before;
    batch.measure('longest hold-up by a huge spec, CPU ms', heldMs);
    if (heldMs > HOLD_UP_LIMIT_MS) batch.fail('a huge spec held up the whole process');
  }
}

export const specFaults: Record<string, Fault> = {
  chain: {
    points: 'chains',
    draws: 12,
    async play(batch, begin) {
      const change = fc
        .constantFrom(...(await targetsOf(batch.stage)))
        .chain((target): fc.Arbitrary<Change> =>
          fc.tuple(fc.constant(target), fc.option(valuesOf(target.schema))),
        );
      begin();
      await batch.acted();
      await batch.each(async (run) =>
        tune(
          batch,
          run,
          await fc.sample(fc.noBias(change), { seed: Number(run.seed.point), numRuns: CHAIN_LENGTH }),
        ),
      );
    },
  },
  huge: {
    points: 'fields',
    draws: 3,
    spends: true,
    lastsMs: 60_000,
    async play(batch, begin) {
      const fields = growable(await targetsOf(batch.stage));
      begin();
      await batch.acted();
      const done = new AbortController();
      const tuning = batch.each((run) => {
        const target = fields.get(run.seed.point);
        if (!target)
          return Promise.reject(new Error(`${run.seed.point} is not a field that runs may change`));
        return tune(batch, run, [[target, hugeValue(target.schema)]]);
      });
      await Promise.all([probe(batch, done.signal), tuning.then(() => done.abort())]);
      const { peakMiB } = await batch.leader.process.memory();
      batch.measure('peak memory with huge specs, MiB', peakMiB);
      if (!(peakMiB < (await memoryLimitMiB(batch.stage.operator))))
        batch.fail(`${peakMiB} MiB is past the chart's memory limit`);
    },
  },
};
