import { execa } from 'execa';

/** Throws one line of advice unless `program` is on PATH. */
export async function requireProgram(program: string, advice: string): Promise<void> {
  const { failed } = await execa({ reject: false })`sh -c ${'command -v "$0"'} ${program}`;
  if (failed) throw new Error(`${program} is missing: ${advice}.`);
}
