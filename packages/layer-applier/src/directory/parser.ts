import { on } from 'node:events';
import { parentPort, Worker, workerData } from 'node:worker_threads';
import { Failure, messageOf, parseJson } from '@quintet/shared-k8s';
import pLimit from 'p-limit';
import type { Document } from '../resources/children.ts';
import { documentsOf, type File } from './documents.ts';

/** About what is parsed in the time that a thread takes to start. */
const INLINE_BYTES = 256 * 1024;
/** Aliases can make a file this many times larger. */
const ALIAS_WEIGHT = 100;
const MAX_MANIFEST_MIB = 32;
const THREAD_HEAP_MIB = 256;
const threads = pLimit(2);

const tooLarge = (cause = `are more than ${MAX_MANIFEST_MIB} MiB`): Failure =>
  new Failure('LayerTooLarge', `the layer's manifests ${cause}; split it`, { terminal: true });

const sum = (sizes: number[]): number => sizes.reduce((a, b) => a + b, 0);
const mayHaveAliases = ({ bytes }: File): boolean =>
  ['&', '*'].every((mark) => bytes.includes(mark.charCodeAt(0)));

/** One document as JSON, which keeps 64-bit integers; then the end, with the fault if there was one. */
type Message = string | { fault?: string };

async function parseInThread(files: File[]): Promise<Document[]> {
  const resourceLimits = { maxOldGenerationSizeMb: THREAD_HEAP_MIB };
  // The program is one file, so the thread runs that file too.
  const worker = new Worker(process.argv[1] ?? '', { workerData: files, resourceLimits });
  const documents: Document[] = [];
  let size = 0;
  await using _ending = worker;
  for await (const [message] of on(worker, 'message', { close: ['exit'] }) as AsyncIterable<[Message]>) {
    if (typeof message !== 'string') {
      if (message.fault) throw new Failure('InvalidManifest', message.fault, { terminal: true });
      return documents;
    }
    if ((size += message.length) > MAX_MANIFEST_MIB * 2 ** 20) throw tooLarge();
    documents.push(parseJson(message) as Document);
  }
  throw new Error('the parser thread ended early');
}

/** As `documentsOf`. Large input goes to a thread of its own, so that other layers and the probes carry on. */
export async function parse(files: File[]): Promise<Document[]> {
  if (sum(files.map(({ bytes }) => bytes.length)) > MAX_MANIFEST_MIB * 2 ** 20) throw tooLarge();
  const weight = sum(files.map((file) => file.bytes.length * (mayHaveAliases(file) ? ALIAS_WEIGHT : 1)));
  if (weight <= INLINE_BYTES) return documentsOf(files);
  return threads(parseInThread, files).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'ERR_WORKER_OUT_OF_MEMORY') throw error;
    throw tooLarge(`need more than ${THREAD_HEAP_MIB} MiB to parse`);
  });
}

/** The whole work of a parser thread. */
export function serveParse(): void {
  const send = (message: Message): void => parentPort?.postMessage(message);
  try {
    for (const file of workerData as File[])
      for (const document of documentsOf([file])) send(JSON.stringify(document));
    send({});
  } catch (error) {
    send({ fault: messageOf(error) });
  }
}
