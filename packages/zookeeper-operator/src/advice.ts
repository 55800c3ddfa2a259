import { isEphemeral, type Spec } from './api/spec.ts';
import { MEMBER_LABEL } from './resources/pod-template.ts';
import { isReservedKey } from './resources/zoo-cfg.ts';

const ADVISED_MAX_REPLICAS = 7;

const holding = <T>(candidates: [boolean | undefined, T][]): T[] =>
  candidates.flatMap(([holds, item]) => (holds ? [item] : []));

/** Each accepted field that has no effect, and why. */
export function ignoredFields(name: string, spec: Spec): string[] {
  const { storageType = '', persistence = {}, ephemeral, probes, config, pod } = spec;
  return [
    ...holding([
      [
        (probes?.livenessProbe?.successThreshold ?? 0) > 1,
        'spec.probes.livenessProbe.successThreshold: Kubernetes allows only 1',
      ],
      [
        !['', 'persistence', 'ephemeral'].includes(storageType.toLowerCase()),
        `spec.storageType: ${JSON.stringify(storageType)} is taken as persistence`,
      ],
      [
        isEphemeral(spec) && Object.keys(persistence).length > 0,
        'spec.persistence: storageType is ephemeral',
      ],
      [
        !isEphemeral(spec) && Object.keys(ephemeral?.emptydirvolumesource ?? {}).length > 0,
        'spec.ephemeral: storageType is not ephemeral',
      ],
    ]),
    ...Object.entries({ app: name, ...MEMBER_LABEL })
      .filter(([key, value]) => (pod.labels?.[key] ?? value) !== value)
      .map(([key]) => `spec.pod.labels.${key}: the operator sets this label`),
    ...Object.keys(config.additionalConfig ?? {})
      .filter(isReservedKey)
      .sort()
      .map((key) => `spec.config.additionalConfig["${key}"]: the operator sets this key`),
  ];
}

/** Choices that work but are probably mistakes. */
export function warnings({
  replicas,
  maxUnavailableReplicas,
  adminServerService,
}: Spec): { reason: string; message: string }[] {
  const spare = Math.floor((replicas - 1) / 2);
  return holding([
    [
      replicas % 2 === 0,
      {
        reason: 'EvenReplicas',
        message: `spec.replicas: ${replicas} members survive no more failures than ${replicas - 1}`,
      },
    ],
    [
      replicas > ADVISED_MAX_REPLICAS,
      {
        reason: 'ManyReplicas',
        message: `spec.replicas: every member above ${ADVISED_MAX_REPLICAS} slows writes`,
      },
    ],
    [
      maxUnavailableReplicas > spare,
      {
        reason: 'BudgetAllowsQuorumLoss',
        message: `spec.maxUnavailableReplicas: evicting ${maxUnavailableReplicas} of ${replicas} members loses the majority`,
      },
    ],
    [
      adminServerService?.external,
      {
        reason: 'AdminServerExposed',
        message: 'spec.adminServerService.external: the admin server has no authentication',
      },
    ],
  ]);
}

export function skipsAcl({ config }: Spec): boolean {
  return config.additionalConfig?.['skipACL']?.trim() === 'yes';
}
