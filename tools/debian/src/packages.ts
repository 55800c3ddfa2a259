import { glob, mkdir, symlink } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { execa } from 'execa';
import { aptGet, hostRelease } from './apt.ts';
import { cached } from './cache.ts';

/**
 * Returns a root file system of these packages and their dependencies, less those in `omit`.
 * No install script runs, so there are no alternatives links and no users.
 */
export async function debianPackages(packages: string[], { omit = [] as string[] } = {}): Promise<string> {
  return cached('debian', { release: await hostRelease(), packages, omit }, async (root, scratch) => {
    console.error(`Unpacking from Debian: ${packages.join(', ')}`);
    await aptGet(scratch, ['install', '--download-only', ...packages]);
    await mergeUsr(root);
    for (const file of await find(scratch, '*.deb')) {
      const [name = ''] = basename(file).split('_');
      if (omit.includes(name)) continue;
      await execa({ buffer: { stdout: false } })`dpkg-deb --fsys-tarfile ${file}`
        .pipe`tar --extract --directory=${root}
        --keep-directory-symlink --no-same-owner --exclude=./usr/share/man --exclude=./usr/share/locale`;
    }
    await execa`chmod -R a+rX,ug-s ${root}`;
  });
}

/** Returns a folder with some top-level `folders` of a source package's upstream release, unpatched. */
export async function debianSource(name: string, folders: string[]): Promise<string> {
  return cached(`${name}-source`, { release: await hostRelease(), folders }, async (root, scratch) => {
    console.error(`Unpacking from Debian: the source of ${name}`);
    await aptGet(scratch, ['source', '--download-only', name]);
    await execa`tar --extract --file ${await find(scratch, '*.orig.tar.{gz,xz,bz2}')} --directory=${root}
      --no-same-owner --strip-components=1 --wildcards --no-wildcards-match-slash
      ${folders.map((folder) => `*/${folder}`)}`;
  });
}

/** Packages are split between `/bin` and `/usr/bin`, and count on the two being one folder. */
async function mergeUsr(root: string): Promise<void> {
  for (const name of ['bin', 'sbin', 'lib', 'lib64']) {
    await mkdir(join(root, 'usr', name), { recursive: true });
    await symlink(`usr/${name}`, join(root, name));
  }
}

async function find(dir: string, pattern: string): Promise<string[]> {
  return (await Array.fromAsync(glob(pattern, { cwd: dir }))).sort().map((name) => join(dir, name));
}
