import { lstat, readFile } from 'node:fs/promises';
import path from 'node:path';
import { Failure, isRecord, messageOf, parseManifests } from '@quintet/shared-k8s';
import { isInside } from '../artifact/unpack.ts';

// kustomize has no switch that turns off downloads, and follows `../` out of any root. So everything that
// it could load is checked before it runs.

const MAX_BYTES = 2 ** 20;
const FILE_NAMES = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];

/** Fields whose directories are kustomizations in turn. */
const NESTED = ['resources', 'bases', 'components'];
/** Fields that hold or name the settings of built-in plugins, which load files too. */
const PLUGINS = ['generators', 'transformers', 'validators'];
const FILES = [
  'crds',
  'configurations',
  'patchesstrategicmerge',
  'path',
  'paths',
  'files',
  'envs',
  'env',
  'targetfilepath',
];
/** Fields that hold users' own keys, or paths within an object. */
const DATA = [
  'metadata',
  'labels',
  'annotations',
  'commonlabels',
  'commonannotations',
  'fieldspecs',
  'fieldspec',
];
/** Anything more could patch a plugin's settings after they were checked. */
const PLAIN = ['apiversion', 'kind', 'metadata', 'resources'];

const REMOTE = /^(git::|https?:|[a-z][a-z\d+.-]*:\/\/|github\.com[/:]|[a-z][a-z\d-]*@[^/:]*[/:])/i;

/** kustomize matches field names whatever their case, by Unicode's rules. */
const fold = (key: string): string => key.toUpperCase().toLowerCase();

function* referencesIn(value: unknown, field = ''): Generator<{ field: string; text: string }> {
  if (DATA.includes(field)) return;
  if (Array.isArray(value)) for (const item of value) yield* referencesIn(item, field);
  else if (isRecord(value))
    for (const [key, item] of Object.entries(value)) yield* referencesIn(item, fold(key));
  else if (typeof value === 'string' && [NESTED, PLUGINS, FILES].some((fields) => fields.includes(field)))
    yield { field, text: field === 'files' ? value.slice(value.indexOf('=') + 1) : value };
}

interface Place {
  /** The file that holds the reference. */
  file: string;
  /** What relative references start from. */
  folder: string;
  /** Whether the files found here are plugin settings. */
  plugins: boolean;
}

class Survey {
  readonly #root: string;
  readonly #seen = new Set<string>();

  constructor(root: string) {
    this.#root = root;
  }

  async directory(folder: string, plugins: boolean): Promise<void> {
    const key = `${plugins}:${folder}`;
    if (this.#seen.has(key)) return;
    this.#seen.add(key);
    for (const file of FILE_NAMES.map((name) => path.join(folder, name))) {
      if (!(await this.#stat(file))?.isFile()) continue;
      const documents = this.#parse(file, await readFile(file));
      const extra = documents
        .flatMap((each) => Object.keys(each ?? {}))
        .find((name) => !PLAIN.includes(fold(name)));
      if (plugins && extra)
        throw this.#refusal(file, `${extra}: a directory of plugin settings may only list resources`);
      await this.#follow(documents, { file, folder, plugins });
    }
  }

  async #follow(documents: unknown[], place: Place): Promise<void> {
    for (const { field, text } of referencesIn(documents)) {
      if (REMOTE.test(text))
        throw this.#refusal(place.file, `${text} is a remote reference, which is not allowed`);
      const target = path.resolve(place.folder, text);
      const inline = PLUGINS.includes(field) && /[\n{]/.test(text);
      if (inline) await this.#follow(this.#parse(place.file, Buffer.from(text), true), place);
      if (!isInside(this.#root, target)) throw this.#refusal(place.file, `${text} is outside the artifact`);
      if (FILES.includes(field)) continue;
      const plugins = place.plugins || PLUGINS.includes(field);
      const found = await this.#stat(target);
      if (found?.isDirectory()) await this.directory(target, plugins);
      else if (found && plugins) await this.#settings(target, place.folder);
    }
  }

  async #settings(file: string, folder: string): Promise<void> {
    if (this.#seen.has(file)) return;
    this.#seen.add(file);
    await this.#follow(this.#parse(file, await readFile(file), true), { file, folder, plugins: true });
  }

  /** Undefined for what is missing, which kustomize reports itself. */
  async #stat(file: string): Promise<Awaited<ReturnType<typeof lstat>> | undefined> {
    const found = await lstat(file).catch(() => undefined);
    if (found?.isSymbolicLink()) throw this.#refusal(file, 'is a link, which Flux leaves out of an artifact');
    return found;
  }

  #parse(file: string, bytes: Buffer, settings = false): unknown[] {
    try {
      if (bytes.length > MAX_BYTES) throw new Error('is larger than 1 MiB');
      // In each of these cases kustomize would read other keys than this check does.
      const text = bytes.toString();
      if (/[\u0085\u2028\u2029]/.test(text) || text.includes('\0'))
        throw new Error('must be UTF-8 with ordinary line breaks');
      if (settings && /<<\s*(:|$)/m.test(text)) throw new Error('plugin settings may not use merge keys');
      return parseManifests(bytes);
    } catch (error) {
      throw this.#refusal(file, messageOf(error));
    }
  }

  #refusal(file: string, cause: string): Failure {
    return new Failure('BuildFailed', `${path.relative(this.#root, file)}: ${cause}`, { terminal: true });
  }
}

/** Throws `BuildFailed` if building `folder` could load anything from outside `root`. */
export function checkReferences(root: string, folder: string): Promise<void> {
  return new Survey(root).directory(folder, false);
}
