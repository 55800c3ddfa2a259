import { timestamp, type Condition, type Finding } from '@quintet/shared-k8s';

export interface UpgradeFacts {
  /** The tag in the spec. */
  tag: string;
  currentVersion: string | undefined;
  targetVersion: string | undefined;
  /** The stored `Upgrading` condition. */
  stored: Condition | undefined;
  /** Pods on and off the update revision; undefined while the StatefulSet's status lags its spec. */
  pods: { updated: number; outdated: number } | undefined;
  /** As many pods as the StatefulSet wants are Ready. */
  allReady: boolean;
  now: Date;
  deadlineMs: number;
}

export interface Upgrade {
  currentVersion: string | undefined;
  targetVersion: string | undefined;
  condition: Finding;
  /** No pod has been updated within the deadline. */
  failed: boolean;
}

function underWay(facts: UpgradeFacts, targetVersion: string, message: string | undefined): Upgrade {
  const { stored, currentVersion, now, deadlineMs } = facts;
  const unchanged =
    stored?.status === 'True' && stored.message === message && targetVersion === facts.targetVersion;
  const since = unchanged ? Date.parse(stored.lastUpdateTime ?? '') : Number.NaN;
  const lastUpdateTime = timestamp(Number.isNaN(since) ? now : new Date(since));
  return {
    currentVersion,
    targetVersion,
    condition: { type: 'Upgrading', status: true, reason: 'Updating Zookeeper', message, lastUpdateTime },
    failed: now.getTime() - since > deadlineMs,
  };
}

/** Follows a change of image tag in the status fields of the Go operator. */
export function trackUpgrade(facts: UpgradeFacts): Upgrade {
  const { tag, currentVersion, stored, pods, allReady } = facts;
  const target = stored?.status === 'True' ? facts.targetVersion : undefined;
  const settled = (version: string | undefined): Upgrade => ({
    currentVersion: version,
    targetVersion: undefined,
    condition: { type: 'Upgrading', status: false },
    failed: false,
  });
  if (!pods) return target ? underWay(facts, target, stored?.message) : settled(currentVersion);
  if (pods.outdated === 0 && allReady) return settled(tag);
  const begins = currentVersion && tag !== currentVersion && pods.outdated > 0;
  return target || begins ? underWay(facts, tag, String(pods.updated)) : settled(currentVersion);
}
