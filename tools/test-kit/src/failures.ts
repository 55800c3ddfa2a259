import path from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import type { JsonTestResults } from 'vitest/node';
import { ROOT } from './paths.ts';

const CAUSE_LENGTH = 600;

function describe(where: string, message = ''): string {
  const lines = stripVTControlCharacters(message).replaceAll(`${ROOT}/`, '').split('\n');
  const cause = lines.filter((line) => !line.includes('node_modules/')).join('\n');
  return `${where}\n  ${cause.slice(0, CAUSE_LENGTH)}`;
}

/** Each failed test with the start of its cause. A file that failed with no failed test counts as one. */
export function failuresIn({ testResults }: JsonTestResults): string[] {
  return testResults.flatMap(({ name, status, message, assertionResults }) => {
    const file = path.relative(ROOT, name);
    const tests = assertionResults.filter((test) => test.status === 'failed');
    if (tests.length === 0) return status === 'failed' ? [describe(file, message)] : [];
    return tests.map(({ fullName, failureMessages }) =>
      describe(`${file} > ${fullName}`, failureMessages?.[0]),
    );
  });
}
