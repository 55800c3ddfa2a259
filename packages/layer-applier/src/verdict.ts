/** How a pass ended. */
export interface Verdict {
  state:
    | 'Hold'
    | 'Pending'
    | 'K8sVersion'
    | 'Pruning'
    | 'ApplyPending'
    | 'Applying'
    | 'Deployed'
    | 'DryRun'
    | 'Failed';
  /** The precise cause: the reason of the Ready condition. */
  reason: string;
  /** The message of the state's condition. Users' alerts match the fixed ones. */
  message: string;
  /** Said after the message, by Ready alone, so that progress makes no Event. */
  detail?: string;
}

export const failed = (reason: string, cause: string): Verdict => ({
  state: 'Failed',
  reason,
  message: `AddonsLayer failed, ${cause}`,
});

export const pending = (reason: string, message: string): Verdict => ({ state: 'Pending', reason, message });

export const pruning = (reason: string, detail: string): Verdict => ({
  state: 'Pruning',
  reason,
  message: 'AddonsLayer is being pruned',
  detail,
});

export const applying = (detail: string): Verdict => ({
  state: 'Applying',
  reason: 'Applying',
  message: 'AddonsLayer is being applied',
  detail,
});

export const waitingFor = (layer: string, reason: string, cause: string): Verdict => ({
  state: 'ApplyPending',
  reason,
  message: `Waiting for layer: ${layer}, ${cause}`,
});

export const deployed = (version: string): Verdict => ({
  state: 'Deployed',
  reason: 'Deployed',
  message: `AddonsLayer version ${version} is Deployed, All HelmReleases deployed`,
});

export const onHold: Verdict = {
  state: 'Hold',
  reason: 'Hold',
  message: 'AddonsLayer is on hold, preventing execution',
};

export const tooOld = (server: string, lowest: string): Verdict => ({
  state: 'K8sVersion',
  reason: 'K8sVersion',
  message: 'AddonsLayer is waiting for the required K8sVersion',
  detail: `the cluster runs ${server}, below ${lowest}`,
});

/** The first few of a list, for a message. */
export function some(names: string[]): string {
  const shown = names.slice(0, 5).join(', ');
  return names.length > 5 ? `${shown} and ${names.length - 5} more` : shown;
}
