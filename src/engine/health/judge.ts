import { isFromAdmission, redact } from '../../kube/redact.ts';
import { messageOf } from '../../messages/errors.ts';
import type { Health } from '../../model/application.ts';
import { confidentialIn } from '../../model/confidential.ts';
import { keyOf, type KubeObject } from '../../model/object.ts';
import type { HealthScript, Settings } from '../../model/settings.ts';
import { createLuaRunner } from '../../scripting/lua.ts';
import { createExpectations, type ExpectsConditions } from './definitions.ts';
import {
  ANSWER_TIME_MS,
  firstAnswerDueMs,
  nextAnswerDueMs,
  PROGRESS_DEADLINE_MS,
  progressDueMs,
} from './rules/answer-time.ts';
import {
  builtInRuling,
  conventionalHealth,
  deletionHealth,
  isCustomKind,
  isKubernetesKind,
} from './rules/index.ts';
import { health } from './rules/status.ts';
import { readHealthFolder } from './script-folder.ts';
import { healthByScript, scriptFor, scriptKey } from './scripts.ts';

/** Messages go into the Application's status, which has to fit in etcd. */
const MAX_MESSAGE_LENGTH = 4096;
const CONVENTIONS = 'conventions';
const WAITING_FOR_OPERATOR = `Waiting up to ${ANSWER_TIME_MS / 1000} s for its operator`;

type Scripts = Pick<Settings, 'healthScripts'>;

export interface Judgement {
  /** Absent for an object that has no health. A script that fails gives Unknown, with the cause. */
  readonly health?: Health;
  /** The source of the health: `script for …`, `built-in rule for …` or `conventions`. Absent if none applies. */
  readonly rule?: string;
  /** The judgement changes at this time even if the object does not. */
  readonly changesAtMs?: number;
}

export interface Circumstances {
  readonly nowMs?: number;
  /** Whether the object's CRD declares conditions. Called only for a new object that has no health otherwise. */
  readonly expectsConditions?: () => Promise<boolean> | boolean;
}

export interface HealthJudge {
  judge(object: KubeObject, settings: Scripts, circumstances?: Circumstances): Promise<Judgement>;
  /** Like `judge`, but returns only the health. */
  healthOf(object: KubeObject, settings: Scripts): Promise<Health | undefined>;
  readonly expectsConditions: ExpectsConditions;
}

function unscripted(object: KubeObject): Judgement {
  const builtIn = builtInRuling(object);
  if (builtIn) return { health: builtIn.health, rule: `built-in rule for ${builtIn.name}` };
  return isCustomKind(keyOf(object)) ? { health: conventionalHealth(object), rule: CONVENTIONS } : {};
}

/** Uses the first that applies: a script in `argocd-cm`, one in `scriptsDir`, a built-in rule, or the conventions. */
export function createHealthJudge({ scriptsDir }: { readonly scriptsDir?: string } = {}): HealthJudge {
  const runLua = createLuaRunner();
  let folder: Promise<readonly HealthScript[]> | undefined;
  const folderScripts = async (): Promise<readonly HealthScript[]> =>
    scriptsDir ? (folder ??= readHealthFolder(scriptsDir)) : [];

  async function judgeByRules(object: KubeObject, settings: Scripts): Promise<Judgement> {
    const leaving = deletionHealth(object);
    if (leaving) return { health: leaving, rule: 'built-in rule for deletion' };
    const kind = keyOf(object);
    let script = scriptFor(settings.healthScripts, kind);
    try {
      script ??= scriptFor(await folderScripts(), kind);
    } catch (error) {
      folder = undefined;
      return { health: health('Unknown', messageOf(error)), rule: `script for ${scriptKey(kind)}` };
    }
    if (script === undefined) return unscripted(object);
    return { health: await healthByScript(runLua, script, object), rule: `script for ${scriptKey(script)}` };
  }

  /**
   * Applies the time-based rules. It reports Progressing for a short time while the operator may not have reacted to
   * a new or changed object, so that a stale status cannot pass or fail a wave. It also turns a `struggling` object
   * Degraded once its progress deadline has passed.
   */
  async function judgeOverTime(
    object: KubeObject,
    settings: Scripts,
    { nowMs = Date.now(), expectsConditions }: Circumstances,
  ): Promise<Judgement> {
    const judged = await judgeByRules(object, settings);
    const { rule } = judged;
    const status = judged.health?.status;
    if (judged.health && 'failsInTime' in judged.health) {
      const changesAtMs = progressDueMs(object);
      if (nowMs < changesAtMs) return { ...judged, changesAtMs };
      const message = `No progress for ${PROGRESS_DEADLINE_MS / 60_000} minutes: ${judged.health.message}`;
      return { health: health('Degraded', message), rule };
    }
    if (status === undefined && rule === CONVENTIONS) {
      const changesAtMs = firstAnswerDueMs(object) ?? 0;
      if (nowMs < changesAtMs && (await expectsConditions?.()))
        return {
          health: health('Progressing', `${WAITING_FOR_OPERATOR} to write a first condition`),
          rule,
          changesAtMs,
        };
    }
    if ((status !== 'Healthy' && status !== 'Degraded') || isKubernetesKind(keyOf(object))) return judged;
    const changesAtMs = nextAnswerDueMs(object) ?? 0;
    if (nowMs >= changesAtMs) return judged;
    // If the result is the same without the status, it does not depend on the operator, so there is no need to wait.
    const withoutStatus = await judgeByRules({ ...object, status: undefined }, settings);
    if (withoutStatus.health?.status === status) return judged;
    return {
      health: health('Progressing', `${WAITING_FOR_OPERATOR} to answer the latest change`),
      rule,
      changesAtMs,
    };
  }

  const judge: HealthJudge['judge'] = async (object, settings, circumstances = {}) => {
    const judged = await judgeOverTime(object, settings, circumstances);
    if (judged.health === undefined) return judged;
    const { status, message } = judged.health;
    // A controller may quote an admission error about its Pods, which can contain this object's secret values.
    const shown = message && isFromAdmission(message) ? redact(message, confidentialIn([object])) : message;
    return { ...judged, health: health(status, shown?.slice(0, MAX_MESSAGE_LENGTH)) };
  };
  return {
    judge,
    healthOf: async (object, settings) => (await judge(object, settings)).health,
    expectsConditions: createExpectations(),
  };
}
