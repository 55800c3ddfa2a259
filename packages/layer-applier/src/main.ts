import { isMainThread } from 'node:worker_threads';

if (isMainThread) await import('./operator.ts');
else (await import('./directory/parser.ts')).serveParse();
