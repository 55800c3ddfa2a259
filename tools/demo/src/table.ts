import { conditionOf, keyOf, type Kind, type Resource } from '@quintet/shared-k8s';
import { until, type Admin } from '@quintet/test-kit';
import logUpdate from 'log-update';

const TIMEOUT_MS = 600_000;
const HEADER = ['KIND', 'NAME', 'READY', 'REASON', 'MESSAGE'];

function rowOf(resource: Resource): string[] {
  const ready = conditionOf(resource, 'Ready');
  const current = ready?.observedGeneration === resource.metadata.generation ? ready : undefined;
  return [
    resource.kind,
    keyOf(resource.metadata),
    current?.status ?? '-',
    current?.reason ?? '',
    current?.message ?? '',
  ];
}

function format(rows: string[][]): string {
  const widths = HEADER.map((_title, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0)));
  return rows
    .map((row) =>
      row
        .map((cell, column) => cell.padEnd(widths[column] ?? 0))
        .join('  ')
        .trimEnd(),
    )
    .join('\n');
}

/** Shows the resources of these kinds until each is Ready: in place on a terminal, otherwise at each change. */
export async function showUntilReady(admin: Admin, kinds: Kind[]): Promise<void> {
  const print = process.stdout.isTTY ? logUpdate : (table: string): void => console.log(`${table}\n`);
  let shown = '';
  const allReady = async (): Promise<boolean> => {
    const rows = (await Promise.all(kinds.map((kind) => admin.client.list(kind)))).flat().map(rowOf);
    const table = format([HEADER, ...rows]);
    if (table !== shown) print((shown = table));
    return rows.length > 0 && rows.every(([, , ready]) => ready === 'True');
  };
  await until('every resource to be Ready', allReady, TIMEOUT_MS);
  if (process.stdout.isTTY) logUpdate.done();
}
