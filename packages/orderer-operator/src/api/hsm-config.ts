import * as z from 'zod';
import { Fault } from './fault.ts';
import { parseYaml } from './settings.ts';
import { open, type Container } from './spec.ts';

/** The ConfigMaps that describe an HSM, newest first. Each has its YAML under `<name>.yaml`. */
export const HSM_CONFIG_MAPS = ['ibm-hlfsupport-hsm-config', 'ibp-hsm-config'] as const;

const auth = z.object({ imagePullSecret: z.string().optional() }).nullish();
const envs = z.array(open<NonNullable<Container['env']>[number]>()).nullish();

const schema = z.object({
  library: z.object({
    filepath: z.string(),
    image: z.string(),
    autoUpdateDisabled: z.boolean().optional(),
    auth,
  }),
  envs,
  mountpaths: z
    .array(
      z.object({
        name: z.string().default(''),
        mountpath: z.string(),
        subpath: z.string().optional(),
        secret: z.string().optional(),
        paths: z.array(z.object({ key: z.string(), path: z.string() })).optional(),
        volumeSource: open().optional(),
        usePVC: z.boolean().optional(),
      }),
    )
    .nullish(),
  daemon: z
    .object({
      image: z.string(),
      envs,
      auth,
      securityContext: open().optional(),
      daemon: open<Container['resources']>().optional(),
    })
    .nullish(),
});

export type HsmConfig = z.infer<typeof schema>;

/** Throws code 21 if the text is missing or faulty. */
export function parseHsmConfig(yaml: string | undefined): HsmConfig {
  const fault = (cause: string): Fault =>
    new Fault('InvalidConfig', `ConfigMap ${HSM_CONFIG_MAPS[0]}: ${cause}`);
  if (!yaml) throw fault('not found, and spec.hsm.pkcs11endpoint is not set');
  try {
    return schema.parse(parseYaml(yaml));
  } catch (error) {
    throw fault(error instanceof z.ZodError ? z.prettifyError(error) : 'not valid YAML');
  }
}
