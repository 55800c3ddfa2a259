import { duration, Failure, isRecord, messageOf, parseManifests } from '@quintet/shared-k8s';
import * as z from 'zod';

/** The Go operator reads its files through JSON, where keys match in any case. */
function lowerKeys(value: unknown): unknown {
  if (!isRecord(value)) return value ?? undefined;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key.toLowerCase(), lowerKeys(item)]));
}

const section = <Shape extends z.ZodRawShape>(shape: Shape) => z.object(shape).prefault({} as never);
const truth = z.union([z.boolean(), z.stringbool()]).optional();

const schema = section({
  restart: section({
    waittime: duration.prefault('10m'),
    timeout: duration.prefault('5m'),
    disable: section({ components: truth }),
  }),
  orderer: section({ disableprobes: truth, renewals: section({ disabletlscert: truth }) }),
  versions: section({
    orderer: z
      .record(
        z.string(),
        z.object({ default: truth, image: z.record(z.string(), z.coerce.string()).default({}) }),
      )
      .default({}),
  }),
  globals: section({
    securitycontext: section({
      privileged: truth,
      runasnonroot: truth,
      runasuser: z.coerce.number().int().optional(),
      allowprivilegeescalation: truth,
    }),
  }),
});

const OBSOLETE = [
  'orderer.timeouts.secretpolltimeout',
  'orderer.timeouts.enrolljob',
  'globals.allowkuberneteseighteen',
  'debug.disabledeploymentchecks',
];

/** The operator's settings, with keys in lower case and durations in milliseconds. */
export type Settings = z.infer<typeof schema> & { obsolete: string[] };

/** The first document of a YAML text. */
export const parseYaml = (yaml: string): unknown => parseManifests(Buffer.from(yaml))[0];

/** Reads `config.yaml` of the ConfigMap `operator-config`. `IBPOPERATOR_<PATH>` variables win over it. */
export function parseSettings(yaml = '', env: NodeJS.ProcessEnv = process.env): Settings {
  try {
    const tree = (lowerKeys(parseYaml(yaml)) ?? {}) as Record<string, unknown>;
    for (const [name, value] of Object.entries(env)) {
      const [prefix, ...path] = name.toLowerCase().split('_');
      const leaf = path.pop();
      if (prefix !== 'ibpoperator' || !leaf || !value) continue;
      path.reduce((parent, key) => (parent[key] ??= {}) as typeof tree, tree)[leaf] = value;
    }
    const isSet = (path: string): unknown =>
      path.split('.').reduce<unknown>((parent, key) => isRecord(parent) && parent[key], tree);
    return { ...schema.parse(tree), obsolete: OBSOLETE.filter(isSet) };
  } catch (error) {
    const cause = error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error);
    throw new Failure('InvalidSettings', `the operator's settings (operator-config): ${cause}`);
  }
}
