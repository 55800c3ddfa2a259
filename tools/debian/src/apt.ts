import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parseEnv } from 'node:util';
import { execa } from 'execa';
import { cached } from './cache.ts';
import { requireProgram } from './prerequisites.ts';

/** The host's release, such as `bookworm`. Packages come from it, so that they run on the host's C library. */
export async function hostRelease(): Promise<string> {
  return parseEnv(await readFile('/etc/os-release', 'utf8')).VERSION_CODENAME ?? 'unknown';
}

/** Runs `apt-get` as on a system with nothing installed. Its state and its downloads go to `dir`. */
export async function aptGet(dir: string, args: string[]): Promise<void> {
  await requireProgram('apt-get', 'run this on Debian, or in a Debian virtual machine');
  const sources = await distributionSources();
  // A mirror drops the files that older lists name.
  const today = new Date().toISOString().slice(0, 10);
  const lists = await cached('apt-lists', { sources, today }, async (folder, scratch) => {
    console.error('Fetching package lists');
    const config = await writeConfig(scratch, folder, sources);
    // A vendor's suite can share the release's name and fail here for want of its key, which does no harm.
    const { stderr } = await execa({ reject: false })`apt-get --config-file ${config} update`;
    const { failed } = await execa({ reject: false })`apt-cache --config-file ${config} show libc6`;
    if (failed) throw new Error(`apt-get update failed:\n${stderr}`);
  });
  const config = await writeConfig(dir, lists, sources);
  await execa({ cwd: dir })`apt-get --config-file ${config} --yes ${args}`;
}

/** The host's mirrors as a `sources.list`, with source packages and without other vendors' suites. */
async function distributionSources(): Promise<string> {
  const ours = new RegExp(` (${await hostRelease()}|stable)(-updates|-security)? (main|universe)$`);
  const format = '$(REPO_URI) $(RELEASE) $(COMPONENT)';
  const { stdout } = await execa({ lines: true })`apt-get indextargets --no-release-info --format ${format}`;
  const mirrors = [...new Set(stdout)].filter((line) => ours.test(line));
  if (mirrors.length === 0)
    throw new Error("apt has no mirror of this system's release: add one to its sources.");
  return mirrors.map((mirror) => `deb ${mirror}\ndeb-src ${mirror}\n`).join('');
}

async function writeConfig(dir: string, lists: string, sources: string): Promise<string> {
  const settings = {
    'Dir::State': dir,
    'Dir::State::lists': lists,
    'Dir::State::status': join(dir, 'status'),
    'Dir::Cache': dir,
    'Dir::Cache::archives': dir,
    'Dir::Log': dir,
    'Dir::Etc::sourcelist': join(dir, 'sources.list'),
    'Dir::Etc::sourceparts': '/dev/null',
    'APT::Install-Recommends': false,
    // apt's own download user cannot enter a private folder.
    'APT::Sandbox::User': 'root',
    'Acquire::Languages': 'none',
    'Acquire::Retries': 3,
  };
  // The host's hooks would refresh the host's own caches.
  const cleared = ['APT::Update', 'DPkg', 'Acquire::IndexTargets::deb::DEP-11'];
  const lines = [
    ...cleared.map((name) => `#clear ${name};`),
    ...Object.entries(settings).map(([name, value]) => `${name} "${value}";`),
  ];
  await mkdir(join(dir, 'partial'), { recursive: true });
  await writeFile(join(dir, 'status'), '');
  await writeFile(join(dir, 'sources.list'), sources);
  await writeFile(join(dir, 'apt.conf'), `${lines.join('\n')}\n`);
  return join(dir, 'apt.conf');
}
