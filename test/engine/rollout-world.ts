import { admitReading, admitUndo } from '../../src/engine/rollout/rules/admit.ts';
import { checkOfSynced, needsReleaseCheck, releaseOfApp } from '../../src/engine/rollout/rules/heal.ts';
import { rolloutOperation } from '../../src/engine/rollout/rules/operation.ts';
import { planRollout } from '../../src/engine/rollout/rules/plan.ts';
import { ROLLOUT_NOTE, stateConditions, stateOf, stateText } from '../../src/engine/rollout/rules/state.ts';
import { stepsOf, stepsSelecting } from '../../src/engine/rollout/rules/steps.ts';
import { RECORD_NOTE, nameDigest } from '../../src/engine/sets/rules/record.ts';
import { nextStatus } from '../../src/engine/sets/rules/status.ts';
import { timestamp } from '../../src/formats/duration.ts';
import { Annotation } from '../../src/model/names.ts';
import { parseSigned } from '../../src/model/signed.ts';
import { comparedToOf } from '../../src/model/target.ts';
import { recordedTarget, recordOf } from '../../src/state/app-record.ts';
import { infoOf } from '../../src/state/operation.ts';

export const person = (by, ...groups) => ({ person: { by, groups } });

/**
 * A repository, a set and its apps in memory. An app's name starts with its `env` label: `prod-2`. A revision is a number,
 * and `contents[revision]` stands for the files that the apps read there.
 */
export class World {
  head = 1;
  contents = [undefined, 'a'];
  nowMs = Date.parse('2030-01-01T00:00:00Z');
  setVersion = 0;
  set;
  apps;
  /** Apps that the set no longer generates. */
  retired = [];
  /** What really runs, which an app's status may not have caught up with. */
  running = new Map();
  /** The syncs that were started, as `dev@2`. */
  started = [];
  pins = new Map();
  authors = ['Ana Silva', 'ana@example.com'];
  incompleteStep;

  constructor(steps, names, annotations = {}) {
    const strategy = { type: 'RollingSync', rollingSync: { steps } };
    const record = { from: 'set/1', apps: '', revisions: [], commits: [], retired: [] };
    const metadata = {
      name: 'web',
      uid: 'set',
      generation: 1,
      annotations: { ...annotations, [RECORD_NOTE]: JSON.stringify(record) },
    };
    this.set = { metadata, spec: { strategy } };
    const ownerReferences = [
      {
        apiVersion: 'argoproj.io/v1alpha1',
        kind: 'ApplicationSet',
        name: 'web',
        uid: 'set',
        controller: true,
      },
    ];
    this.apps = names.toSorted().map((name) => ({
      metadata: {
        name,
        uid: name,
        resourceVersion: 0,
        labels: { env: name.split('-')[0] },
        annotations: {},
        ownerReferences,
      },
      spec: {
        project: 'default',
        destination: { name },
        source: { repoURL: 'https://git.test/r', path: 'v1' },
      },
      status: {},
    }));
  }

  get state() {
    return stateOf(this.set);
  }

  app(name) {
    return this.apps.find((app) => app.metadata.name === name);
  }

  stepOf(app) {
    return stepsSelecting(stepsOf(this.set), app)[0] ?? 0;
  }

  inputsAt({ path }, revision) {
    return `${path} ${this.contents[revision]}`;
  }

  annotate(annotations) {
    for (const [key, value] of Object.entries(annotations))
      if (value === null) delete this.set.metadata.annotations[key];
      else this.set.metadata.annotations[key] = value;
    this.setVersion++;
    return this;
  }

  /** Carries out one of `requests.ts`, and gives its message. */
  ask(request, asked = person('bo')) {
    const { annotations, message } = request(this.set, asked);
    this.annotate(annotations);
    return message;
  }

  changeSpec(app) {
    app.spec.source.path += '+';
    app.metadata.resourceVersion++;
  }

  retire(name) {
    this.retired.push(this.app(name));
    this.apps = this.apps.filter((app) => app !== this.app(name));
    return this;
  }

  remember(app, change) {
    app.metadata.annotations[Annotation.record] = JSON.stringify({ ...recordOf({ ...app }), ...change });
    app.metadata.resourceVersion++;
  }

  targetAt(source, revision) {
    const target = recordedTarget({ sources: [source], revisions: [String(revision)] }, undefined);
    return { ...target, inputs: this.inputsAt(source, revision) };
  }

  /** `revision` may be an old one: the comparison was slow. */
  refresh(app, revision = this.head) {
    const running = this.running.get(app.metadata.name);
    const compared = { ...this.targetAt(app.spec.source, revision), exact: true };
    const [synced, health] = [running?.inputs === compared.inputs, running?.health ?? 'Missing'];
    const comparedTo = structuredClone(comparedToOf(app.spec));
    app.status.sync = { status: synced ? 'Synced' : 'OutOfSync', revision: String(revision), comparedTo };
    app.status.health = { status: health };
    app.status.reconciledAt = timestamp(this.nowMs);
    delete app.metadata.annotations[Annotation.refresh];
    this.remember(app, { compared });
    const [now, record] = [{ ...app }, recordOf({ ...app })];
    if (synced) this.remember(app, { releaseCheck: checkOfSynced(now, record, health) });
    else if (needsReleaseCheck(now)) {
      const has = releaseOfApp(now);
      this.remember(app, {
        releaseCheck: { ...has, after: record.attempted?.id, synced: has.inputs === running?.inputs, health },
      });
    }
  }

  finishSync(app, phase = 'Succeeded', health = 'Healthy') {
    if (!app.operation) return;
    const { revision, source } = app.operation.sync;
    const target = this.targetAt(source, revision);
    this.running.set(app.metadata.name, { inputs: target.inputs, health, phase });
    const [id, finishedAt] = [`op${app.metadata.resourceVersion}`, timestamp(this.nowMs)];
    const message = phase === 'Succeeded' ? undefined : 'hook smoke-test failed';
    const attempted = {
      ...target,
      id,
      kind: 'sync',
      phase,
      message,
      finishedAt,
      destination: '',
      namespaceMetadata: '',
    };
    const rolloutRun = infoOf(app.operation, 'tiphys.io/rollout') ?? recordOf({ ...app }).rolloutRun;
    delete app.operation;
    this.remember(app, { attempted, rolloutRun });
  }

  /** Reads now. The plan's writes are returned one by one, so that a test can make them late or never. */
  beginPass(revisionOf = () => this.head) {
    const [set, nowMs] = [structuredClone(this.set), this.nowMs];
    let version = this.setVersion;
    const [members, retired] = [this.apps, this.retired].map((apps) =>
      structuredClone(apps).map((app) => ({ app, step: this.stepOf(app) })),
    );
    const reading = (app) => ({
      revisions: [String(revisionOf(app))],
      inputs: this.inputsAt(app.spec.source, revisionOf(app)),
    });
    const readings = new Map(
      members.filter(({ step }) => step > 0).map(({ app }) => [app.metadata.name, reading(app)]),
    );
    const before = stateOf(set);
    const undo = set.metadata.annotations['tiphys.io/undo'];
    const known = admitUndo(
      { list: before?.releases ?? [], pins: this.pins },
      undo && parseSigned(undo),
      nowMs,
    );
    const { list, pins } = admitReading(known, {
      members,
      readings,
      commits: [],
      incompleteStep: this.incompleteStep,
      nowMs,
    });
    this.pins = pins;
    const changes = { since: '', commits: [], count: 0, authors: this.authors };
    const releases = { list: list.map((release) => ({ changes, ...release })), pins };
    const record = { from: 'set/1', apps: '', awaitsTurn: this.retired.map(nameDigest) };
    const plan = planRollout({ set, record, before, releases, members, retired, readings, nowMs });

    const touch = (annotations) => (member) => () => {
      const live = this.app(member.app.metadata.name);
      Object.assign(live.metadata.annotations, annotations);
      live.metadata.resourceVersion++;
    };
    const writeSet = (change) => () => {
      if (version !== this.setVersion) return void (version = undefined);
      const text = JSON.stringify(this.set);
      change();
      if (JSON.stringify(this.set) !== text) version = ++this.setVersion;
    };
    const writeState = writeSet(() => {
      for (const key of plan.spent) delete this.set.metadata.annotations[key];
      this.set.metadata.annotations[ROLLOUT_NOTE] = stateText(plan.state);
    });
    const update = { owned: [], conditions: stateConditions(plan.state), members: plan.statuses };
    const writeStatus = writeSet(() => (this.set.status = nextStatus(set, update, timestamp(this.nowMs))));
    const start = (member) => () => {
      const live = this.app(member.app.metadata.name);
      if (version === undefined || live.metadata.resourceVersion !== member.app.metadata.resourceVersion)
        return;
      live.operation = structuredClone(rolloutOperation(member, set));
      touch({})(member)();
      this.started.push(`${live.metadata.name}@${live.operation.sync.revision}`);
    };
    const nudges = plan.nudge.map(touch({ [Annotation.refresh]: 'normal' }));
    return {
      plan,
      writes: [...plan.withdraw.map(touch({})), ...nudges, writeState, writeStatus, ...plan.start.map(start)],
    };
  }

  /** Passes and the refreshes that they ask for, until nothing more happens without a sync ending. */
  settle() {
    for (let round = 0; round < 6; round++) {
      for (const write of this.beginPass().writes) write();
      for (const app of this.apps) if (app.metadata.annotations[Annotation.refresh]) this.refresh(app);
    }
    return this;
  }

  /** Lets every sync succeed, as far as the rollout goes. */
  runOn() {
    for (this.settle(); this.apps.some((app) => app.operation); this.settle())
      for (const app of this.apps.filter(({ operation }) => operation)) {
        this.finishSync(app);
        this.refresh(app);
      }
    return this;
  }

  /** A commit with new content, or with that of an earlier one. */
  push(content = `c${this.head + 1}`) {
    this.contents[++this.head] = content;
    return this;
  }

  commit(content?) {
    this.started = [];
    this.nowMs += 2000;
    return this.push(content);
  }

  /** Someone else's commit, which all apps notice. */
  unrelatedCommit() {
    this.push(this.contents[this.head]);
    for (const app of this.apps) this.refresh(app);
    return this;
  }
}
